import { Contention, Miss, missesOf } from './contention.js';

it('calls a lock popular once a tenth of a batch has missed it', () => {
  const needs = [
    ['stock:10', 'stock:9'],
    ['stock:10'],
    ...Array(17).fill(['stock:1']),
    ['order:2'],
  ];
  const misses = missesOf(needs, new Set(['stock:9', 'stock:10', 'order:2']));
  expect([misses[0], misses[2], misses[19]]).toEqual([
    new Miss(['stock:9', 'stock:10'], 'stock:10'),
    undefined,
    new Miss(['order:2']),
  ]);
});

it('tries an unpopular lock again a few times, and then waits for it', () => {
  const contention = new Contention();
  const waits = Array.from({ length: 5 }, () => contention.next([], new Miss(['stock:1'])));
  expect(waits).toEqual([[], [], [], [], ['stock:1']]);
});

it('waits for two locks together only after it has had each of them alone', () => {
  const contention = new Contention();
  const miss = (lock) => new Miss([lock], lock);
  expect(contention.next([], miss('stock:10'))).toEqual(['stock:10']);
  expect(contention.next(['stock:10'], miss('stock:9'))).toEqual(['stock:9']);
  expect(contention.next(['stock:9'], miss('stock:10'))).toEqual(['stock:9', 'stock:10']);
});

it('returns to the shared queue from a batch that got no turn to wait', () => {
  expect(new Contention().next(['stock:1'], new Miss([]))).toEqual([]);
});
