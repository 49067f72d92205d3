import { latch } from '../../../test/support/index.js';
import { Metrics } from '../observability/index.js';
import { Bulkhead } from './bulkhead.js';

function fullBulkhead(options = {}) {
  const limits = { name: 'test', maxRunning: 1, maxWaiting: 2, maxWaitMs: 60_000, ...options };
  const bulkhead = new Bulkhead(limits, new Metrics());
  const done = latch();
  void bulkhead.run(() => done.opened);
  return { bulkhead, finish: done.open };
}

it('runs waiting work in order, and refuses the excess at once', async () => {
  const { bulkhead, finish } = fullBulkhead();
  const ran: number[] = [];
  const calls = [1, 2, 3].map((n) => bulkhead.run(async () => ran.push(n)));
  await expect(calls.pop()).rejects.toMatchObject({ code: 'overloaded' });
  expect(ran).toEqual([]);
  finish();
  await Promise.all(calls);
  expect(ran).toEqual([1, 2]);
});

it('refuses work that has waited too long, without waiting for a place', async () => {
  const { bulkhead } = fullBulkhead({ maxWaitMs: 1 });
  await expect(bulkhead.enter()).rejects.toMatchObject({ code: 'overloaded' });
});

it('passes over a caller who has gone', async () => {
  const { bulkhead, finish } = fullBulkhead();
  const caller = { gone: false };
  const work = jest.fn(async () => 'ran');
  const [abandoned, next] = [bulkhead.run(work, caller), bulkhead.run(work)];
  caller.gone = true;
  finish();
  await expect(abandoned).rejects.toMatchObject({ code: 'deadline_exceeded' });
  expect(await next).toBe('ran');
  expect(work).toHaveBeenCalledTimes(1);
});
