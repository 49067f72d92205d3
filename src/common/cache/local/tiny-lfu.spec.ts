import fc from 'fast-check';
import { LRUCache } from 'lru-cache';
import { mix } from '../support/hash.js';
import { TinyLfu } from './tiny-lfu.js';

function read(cache, key) {
  if (cache.get(key)) return 1;
  cache.set(key, true);
  return 0;
}

it('keeps hot keys through a scan ten times its size', () => {
  const cache = new TinyLfu(1_000);
  const hot = Array.from({ length: 200 }, (_, index) => `hot${index}`);
  for (let round = 0; round < 8; round++) for (const key of hot) read(cache, key);
  for (let index = 0; index < 10_000; index++) read(cache, `cold${index}`);
  expect(hot.filter((key) => !cache.get(key))).toEqual([]);
});

it('lets new favourites replace old ones', () => {
  const cache = new TinyLfu(100);
  const hitsOn = (prefix) =>
    Array.from({ length: 90 }, (_, index) => read(cache, prefix + index)).filter(Boolean).length;
  for (let round = 0; round < 100; round++) hitsOn('old');
  for (let round = 0; round < 30; round++) hitsOn('new');
  expect(hitsOn('new')).toBe(90);
});

it('hits more often than plain LRU on skewed traffic with scans', () => {
  const hitsOf = (cache) => {
    let hits = 0;
    for (let step = 0; step < 50_000; step++) {
      const isScan = step % 5_000 < 1_000;
      const skewed = Math.floor(50_000 ** (mix(step) / 2 ** 32));
      hits += read(cache, isScan ? `scan${step}` : String(skewed));
    }
    return hits;
  };
  expect(hitsOf(new TinyLfu(500))).toBeGreaterThan(1.1 * hitsOf(new LRUCache({ max: 500 })));
});

it('never holds more than its capacity, nor a value that was replaced or deleted', () => {
  const step = fc.tuple(
    fc.constantFrom('set', 'get', 'delete'),
    fc.nat(30),
    fc.integer({ min: 1, max: 12 }),
  );
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 40 }),
      fc.array(step, { size: 'large' }),
      (capacity, steps) => {
        const cache = new TinyLfu<{ weight: number }>(capacity);
        const latest = new Map();
        for (const [action, number, weight] of steps) {
          const key = String(number);
          if (action === 'set') cache.set(key, latest.set(key, { weight }).get(key), weight);
          if (action === 'get') cache.get(key);
          if (action === 'delete' && latest.delete(key)) cache.delete(key);
        }
        const held = [...cache.entries()];
        expect(held.filter(([key, value]) => latest.get(key) !== value)).toEqual([]);
        expect(held.reduce((sum, [, { weight }]) => sum + weight, 0)).toBeLessThanOrEqual(capacity);
      },
    ),
    { seed: 1 },
  );
});
