import fc from 'fast-check';
import { paceOf } from './pace.js';

it('never allows more than admitPerMinute turns in 60 s, and nearly that many if asked often', () => {
  const gaps = fc.array(fc.integer({ min: 1, max: 1_000 }), { minLength: 400, maxLength: 400 });
  const property = fc.property(fc.integer({ min: 1, max: 5_000 }), gaps, (perMinute, waits) => {
    const start = Date.UTC(2030, 0);
    const rounds = [];
    let [now, pacedMs] = [start, 0];
    for (const wait of waits) {
      const pace = paceOf(perMinute, pacedMs, (now += wait));
      pacedMs = pace.after(pace.allowed);
      rounds.push({ at: now, turns: pace.allowed });
    }
    const turnsIn = (from, to) =>
      rounds.reduce((sum, { at, turns }) => sum + (at >= from && at < to ? turns : 0), 0);
    expect(Math.max(...rounds.map(({ at }) => turnsIn(at, at + 60_000)))).toBeLessThanOrEqual(
      perMinute,
    );
    expect(turnsIn(start, Infinity)).toBeGreaterThanOrEqual(
      0.98 * perMinute * ((now - start) / 60_000),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});
