import { performance } from 'node:perf_hooks';
import { MAX_BYTES_PER_PERIOD, RecentResults } from './recent-results.js';

let now: number, version: number | undefined, recent: RecentResults<string, string>;
beforeEach(() => {
  [now, version] = [1_000, 0];
  jest.spyOn(performance, 'now').mockImplementation(() => now);
  recent = new RecentResults(500, () => version);
});
afterEach(() => jest.restoreAllMocks());

it('counts the age of a result from before its work began', () => {
  const period = recent.current()!;
  now += 499;
  period.keep('key', 'slow', 1);
  expect(recent.current()!.get('key')).toBe('slow');
  now += 1;
  expect(recent.current()!.get('key')).toBeUndefined();
});

it('never returns the result of work that an eviction overtook', () => {
  const period = recent.current()!;
  version = 1;
  period.keep('key', 'old', 1);
  expect(recent.current()!.get('key')).toBeUndefined();
});

it('has no period while memory may not answer', () => {
  recent.current()!.keep('key', 'kept', 1);
  version = undefined;
  expect(recent.current()).toBeUndefined();
});

it('keeps no more than its bytes, and has room again in the next period', () => {
  const keepAll = () => {
    const period = recent.current()!;
    for (const key of 'abc') period.keep(key, key, MAX_BYTES_PER_PERIOD / 2);
    return [...'abc'].map((key) => period.get(key));
  };
  expect(keepAll()).toEqual(['a', 'b', undefined]);
  now += 500;
  expect(keepAll()).toEqual(['a', 'b', undefined]);
});

it('holds nothing in a past period, which slow work may still refer to', () => {
  const past = recent.current()!;
  past.keep('early', 'kept', 1);
  now += 500;
  recent.current();
  past.keep('late', 'kept', 1);
  expect([past.get('early'), past.get('late')]).toEqual([undefined, undefined]);
});
