import { UnsettledWork } from '../../src/common/lifecycle/index.js';
import { Counters, Metrics, Presences, UnavailableError } from '../../src/index.js';
import { type AppOptions, startApp } from '../support/app.js';
import { until, ZONE_AT_NOON } from '../support/index.js';

/** Starts an app in this process, and returns the services and helpers that these tests use. */
export async function startCounting(options: AppOptions) {
  const app = await startApp({
    ...options,
    breakwater: { timeZone: ZONE_AT_NOON, ...options.breakwater },
  });
  return {
    app,
    counters: app.get(Counters),
    presences: app.get(Presences),
    /** Flushes and checkpoints, waiting for the servers if need be. */
    settle: () => until(async () => (await app.get(UnsettledWork).settle(), true)),
    async metric(name) {
      const metric = app.get(Metrics).registry.getSingleMetric(`breakwater_${name}`);
      return (await metric!.get()).values.reduce((sum, { value }) => sum + value, 0);
    },
  };
}

export type Counting = Awaited<ReturnType<typeof startCounting>>;

/** Retries `read` only while it fails with a 503, so that a single wrong total fails the test. */
export async function firstKnown<T>(read: () => Promise<T>): Promise<T> {
  const attempt = () =>
    read().then(
      (value) => () => value,
      (error) => !(error instanceof UnavailableError) && (() => Promise.reject(error as Error)),
    );
  const outcome: any = await until(attempt, { interval: 2, timeout: 20_000 });
  return outcome();
}

export const times = (length, work: (index: number) => Promise<unknown>) =>
  Promise.all(Array.from({ length }, (_, index) => work(index)));

export async function storedTotal(mysql, counter, key) {
  const [row] = await mysql.query(
    'SELECT total FROM breakwater_counter_totals WHERE name = ? AND item = ?',
    [`all:${counter}`, String(key)],
  );
  return row?.total ?? 0;
}
