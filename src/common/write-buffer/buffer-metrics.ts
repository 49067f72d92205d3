import type { Metrics, Tally } from '../observability/index.js';
import { oldestAgeMs, totalDepth } from './drain-plan.js';
import type { Shard } from './shard.js';

export type BufferTallies = Record<'buffered' | 'direct' | 'full' | 'drained', Tally>;

/** The gauges are read from Redis and MySQL, so every instance reports the same values. */
export function bufferMetrics(
  metrics: Metrics,
  buffer: string,
  shards: readonly Shard[],
  countDeadLetters: () => Promise<number>,
): BufferTallies {
  const labels = { buffer };
  const backlogs = () => Promise.all(shards.map((shard) => shard.peek()));
  metrics.gauge({ name: 'buffer_depth', help: 'Writes that wait in Redis.', labels }, async () =>
    totalDepth(await backlogs()),
  );
  metrics.gauge(
    { name: 'buffer_oldest_age_seconds', help: 'How long the oldest write has waited.', labels },
    async () => oldestAgeMs(await backlogs()) / 1000,
  );
  metrics.gauge(
    { name: 'buffer_dead_letters', help: 'Writes that await a retry or a discard.', labels },
    countDeadLetters,
  );
  const appends = (path: string) =>
    metrics.counter({
      name: 'buffer_appends_total',
      help: 'Writes that were buffered, sent direct to MySQL, or refused as the buffer was full.',
      labels: { buffer, path },
    });
  return {
    buffered: appends('buffered'),
    direct: appends('direct'),
    full: appends('full'),
    drained: metrics.counter({
      name: 'buffer_drained_total',
      help: 'Writes that this instance moved from Redis to MySQL.',
      labels,
    }),
  };
}
