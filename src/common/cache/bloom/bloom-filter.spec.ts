import { BloomFilter } from './bloom-filter.js';

it('never denies an id, and claims about 1% of the rest, at 1.2 bytes an id', () => {
  const count = 50_000;
  const ids = Array.from({ length: 2 * count }, (_, id) => String(id));
  const filter = new BloomFilter(count);
  for (const id of ids.slice(0, count)) filter.add(id);
  expect(ids.slice(0, count).filter((id) => !filter.mayHold(id))).toEqual([]);
  expect(ids.slice(count).filter((id) => filter.mayHold(id)).length / count).toBeLessThan(0.012);
  expect(filter.bytes).toBe(1.2 * count);
});
