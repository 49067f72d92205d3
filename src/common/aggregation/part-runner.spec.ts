import { ForbiddenException, HttpException, Logger, NotFoundException } from '@nestjs/common';
import { Metrics } from '../observability/index.js';
import { UnavailableError } from '../resilience/index.js';
import { PartRunner } from './part-runner.js';

beforeAll(() => Logger.overrideLogger(false));
beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const hang = () => new Promise(() => {});
const fail = () => Promise.reject(new UnavailableError('unavailable', 'Away'));
const succeed = () => Promise.resolve('value');

function setUp(limits = {}) {
  const metrics = new Metrics();
  const runner = new PartRunner({ name: 'page' }, 'part', limits, metrics);
  const run = (load, fallback?) => runner.run({ load, fallback });
  const times = (count, load) => Promise.all(Array.from({ length: count }, () => run(load)));
  return { run, times, scrape: () => metrics.registry.metrics() };
}

async function after<T>(milliseconds: number, work: Promise<T>): Promise<T> {
  await jest.advanceTimersByTimeAsync(milliseconds);
  return work;
}

it('gives up at 150 ms with the fallback, and aborts the signal', async () => {
  const load = jest.fn<Promise<unknown>, [AbortSignal]>(hang);
  const running = setUp().run(load, []);
  await jest.advanceTimersByTimeAsync(149);
  const [signal] = load.mock.calls[0];
  expect(signal.aborted).toBe(false);
  expect(await after(5, running)).toMatchObject({ value: [], fellBack: 'timeout' });
  expect(signal.aborted).toBe(true);
});

it('lets loads that hang hold only their own places, and never starts what timed out waiting', async () => {
  const { run, times } = setUp({ maxRunning: 2, maxWaiting: 3 });
  const releases: (() => void)[] = [];
  const load = () => new Promise<void>((release) => releases.push(release));
  const results = await after(155, times(6, load));
  expect(results.map(({ fellBack }) => fellBack)).toEqual([
    ...Array(5).fill('timeout'),
    'overloaded',
  ]);

  releases[0]();
  await jest.advanceTimersByTimeAsync(1);
  expect(releases).toHaveLength(2);
  expect((await run(succeed)).value).toBe('value');
});

it('stops trying a part that keeps failing, until a probe succeeds', async () => {
  const { run, times, scrape } = setUp();
  await times(20, fail);
  const load = jest.fn(succeed);
  expect((await run(load)).fellBack).toBe('breaker');
  expect(load).not.toHaveBeenCalled();
  expect(await scrape()).toContain('breakwater_breaker_open{target="page.part"} 1');

  await jest.advanceTimersByTimeAsync(1000);
  expect((await times(3, load)).map(({ value }) => value)).toEqual(Array(3).fill('value'));
});

it('takes a 404 for an answer, which never opens the breaker and as a probe closes it', async () => {
  const { run, times } = setUp();
  const missing = () => Promise.reject(new NotFoundException());
  await times(30, missing);
  expect(await run(missing, [])).toMatchObject({ value: null, fellBack: undefined });

  await times(20, fail);
  await jest.advanceTimersByTimeAsync(1000);
  await run(missing);
  await run(fail);
  expect((await run(succeed)).value).toBe('value');
});

it.each([
  ['a 403', new ForbiddenException(), undefined],
  ['a 429', new HttpException('Slow down', 429), undefined],
  ['a 400 from http-errors', Object.assign(new Error('Bad'), { statusCode: 400 }), undefined],
  ['a 500', new HttpException('Broken', 500), 'breaker'],
])('falls back on %s, and opens the breaker only if it is no 4xx', async (_, error, next) => {
  const { run, times } = setUp();
  const refuse = () => Promise.reject(error);
  expect(await run(refuse, [])).toMatchObject({ value: [], fellBack: 'error' });
  await times(30, refuse);
  expect((await run(succeed)).fellBack).toBe(next);
});

it('does not open the breaker on a burst that it sheds', async () => {
  const { run, times } = setUp({ maxRunning: 1, maxWaiting: 0 });
  await times(50, succeed);
  expect((await run(succeed)).value).toBe('value');
});

it('counts the wait for a probe against the timeout', async () => {
  const { run, times } = setUp();
  await times(20, fail);
  await jest.advanceTimersByTimeAsync(1000);
  void run(() => new Promise((resolve) => setTimeout(resolve, 140)));
  expect((await after(400, run(hang))).milliseconds).toBeLessThan(155);
});

it('logs a bug, even one thrown before the first await, and counts each outcome', async () => {
  const logged = jest.spyOn(Logger.prototype, 'error');
  const { run, scrape } = setUp();
  await run(() => JSON.parse('{'));
  await Promise.all([run(succeed), run(fail), after(155, run(hang))]);
  expect(logged.mock.calls).toEqual([[expect.stringContaining('page.part'), expect.any(String)]]);

  const text = await scrape();
  expect(text).toContain('page_part_duration_seconds_count{page="page",part="part"} 4');
  const counts = { timeout: 1, error: 1, unavailable: 1, breaker: 0, overloaded: 0 };
  for (const [reason, count] of Object.entries(counts)) {
    expect(text).toContain(`fallbacks_total{page="page",part="part",reason="${reason}"} ${count}`);
  }
});
