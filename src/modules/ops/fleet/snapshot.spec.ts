import { SECONDS_BUCKETS } from '../../../common/observability/index.js';
import { type Activity, ratesBetween } from './activity.js';
import { type Snapshot, summarise } from './snapshot.js';

/** So many requests, which each took `seconds`. */
const activity = (requests: number, seconds = 0.001) =>
  ({
    counts: { requests },
    answeredWithin: [...SECONDS_BUCKETS, Infinity].map((bound) =>
      seconds <= bound ? requests : 0,
    ),
  }) as unknown as Activity;

const posted = (id: string, rates: Activity, { ageMs = 0, hotKeys = [] as object[] } = {}) => ({
  ageMs,
  snapshot: { id, name: id, state: 'serving', rates, hotKeys } as unknown as Snapshot,
});

it('gives rates by the time that really passed', () => {
  expect(ratesBetween(activity(1_000), activity(1_500), 2.5)).toEqual(activity(200));
});

it("takes the fleet's quantiles from all of its requests, not from each instance's own", () => {
  const { traffic } = summarise([posted('a', activity(980)), posted('b', activity(20, 0.4))]);
  expect(traffic).toEqual({ requests: 1_000, p50Ms: expect.closeTo(0.51), p99Ms: 375 });
});

it('has no latency without requests, and none past the last bucket', () => {
  expect(summarise([posted('a', activity(0))]).traffic?.p99Ms).toBeNull();
  expect(summarise([posted('a', activity(1, 9))]).traffic?.p99Ms).toBe(5_000);
});

it('adds up hot keys over the instances, and counts nothing of a silent one', () => {
  const key = (cache: string, hits: number) => ({ cache, key: '1', hits });
  const { traffic, hotKeys } = summarise([
    posted('a', activity(1), { hotKeys: [key('profile', 5), key('product', 3)] }),
    posted('b', activity(2), { hotKeys: [key('product', 4)] }),
    posted('c', activity(400), { hotKeys: [key('profile', 900)], ageMs: 4_000 }),
  ]);
  expect(traffic?.requests).toBe(3);
  expect(hotKeys).toEqual([key('product', 7), key('profile', 5)]);
});
