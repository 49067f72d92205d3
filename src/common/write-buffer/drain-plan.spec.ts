import fc from 'fast-check';
import { msUntilDue, shares } from './drain-plan.js';
import { precedes } from './stream-id.js';

const SEEDED = { seed: 1 };
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

describe('msUntilDue', () => {
  const due = (...shards: [depth: number, oldestAgeMs: number][]) =>
    msUntilDue(
      shards.map(([depth, oldestAgeMs]) => ({ depth, oldestAgeMs, firstId: undefined })),
      { drainAt: 500, drainAfterMs: 500 },
    );

  it('is never for an empty buffer', () => expect(due([0, 0])).toBe(Infinity));
  it('counts all shards together', () => expect(due([250, 0], [250, 0])).toBe(0));
  it('goes by the oldest entry', () => expect(due([249, 100], [250, 300])).toBe(200));
  it('is now for one that is overdue', () => expect(due([1, 900])).toBe(0));
});

it('fills a batch from the shards, and gives none less than another that has more to give', () => {
  const depthsOfShards = fc.array(fc.nat(1_000), { minLength: 1, maxLength: 16 });
  const property = fc.property(
    depthsOfShards,
    fc.integer({ min: 1, max: 5_000 }),
    (depths, limit) => {
      const taken = shares(depths, limit);
      expect(sum(taken)).toBe(Math.min(limit, sum(depths)));
      taken.forEach((count, shard) => {
        expect(count).toBeLessThanOrEqual(depths[shard]);
        if (count < depths[shard]) expect(count).toBeGreaterThanOrEqual(Math.max(...taken) - 1);
      });
    },
  );
  fc.assert(property, SEEDED);
});

it('orders stream ids as numbers', () => {
  const id = fc.tuple(fc.integer({ min: 8, max: 11 }), fc.nat(120));
  const property = fc.property(id, id, (a, b) => {
    expect(precedes(a.join('-'), b.join('-'))).toBe((a[0] - b[0] || a[1] - b[1]) < 0);
  });
  fc.assert(property, SEEDED);
});
