import { CatchUp } from './catch-up.js';

jest.mock('node:timers/promises', () => ({
  setTimeout: (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value)),
}));

const never = () => new Promise<void>(() => {});
const sweeper = { catchUp: jest.fn() };
const lease = { suspend: jest.fn() };
let catchUp: CatchUp;
let stalledMs = 0;

/** One pass of the log reader's loop, with a round trip in which Redis or this process is slow. */
async function renews({ redisMs = 0, stallMs = 0 } = {}) {
  const waiting = catchUp.waitBriefly();
  await Promise.all([waiting, jest.advanceTimersByTimeAsync(250)]);
  const startedAt = performance.now();
  const reply = catchUp.timed(new Promise((resolve) => setTimeout(resolve, redisMs)));
  stalledMs += stallMs;
  await Promise.all([reply, jest.advanceTimersByTimeAsync(redisMs)]);
  return catchUp.allowsRenewal(startedAt);
}

beforeEach(async () => {
  jest.useFakeTimers({ doNotFake: ['performance'] });
  jest.spyOn(performance, 'now').mockImplementation(() => Date.now() + stalledMs);
  sweeper.catchUp.mockResolvedValue(undefined);
  catchUp = new CatchUp(sweeper, lease);
  catchUp.begin();
  expect(await renews()).toBe(true);
  jest.clearAllMocks();
});
afterEach(() => jest.useRealTimers());

it('needs no sweep while the lease has not lapsed', async () => {
  expect([await renews({ redisMs: 500 }), sweeper.catchUp.mock.calls]).toEqual([true, []]);
});

it.each([[{ redisMs: 900 }], [{ stallMs: 900 }]])('sweeps after a lapse by %j', async (cause) => {
  expect([await renews(cause), await renews()]).toEqual([false, true]);
  expect([sweeper.catchUp.mock.calls.length, lease.suspend.mock.calls.length]).toEqual([1, 0]);
});

it('sends reads to MySQL during a slow sweep after Redis was silent, and then renews', async () => {
  let finish;
  sweeper.catchUp.mockReturnValue(new Promise((resolve) => (finish = resolve)));
  await renews({ redisMs: 900 });
  for (let pass = 0; pass < 10; pass++) expect(await renews()).toBe(false);
  expect(lease.suspend).toHaveBeenCalled();
  finish();
  expect([await renews(), sweeper.catchUp.mock.calls.length]).toEqual([true, 1]);
});

it('fails if MySQL is down after Redis was silent', async () => {
  sweeper.catchUp.mockRejectedValue(new Error('down'));
  await renews({ redisMs: 900 });
  await expect(catchUp.waitBriefly()).rejects.toThrow('down');
});

it.each([
  ['down', () => Promise.reject(new Error('down'))],
  ['slow', never],
])('keeps the cache on if only this process stalled, while MySQL is %s', async (_, sweep) => {
  sweeper.catchUp.mockImplementation(sweep);
  expect([await renews({ stallMs: 900 }), await renews({ stallMs: 900 })]).toEqual([false, true]);
  expect(lease.suspend).not.toHaveBeenCalled();
});
