import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { type EventLoopUtilization, performance } from 'node:perf_hooks';
import { Inject, Injectable } from '@nestjs/common';
import { Caches } from '../../../common/cache/index.js';
import { Shutdown } from '../../../common/lifecycle/index.js';
import { Health, SECONDS_BUCKETS } from '../../../common/observability/index.js';
import { thisWorker } from '../../../common/workers/index.js';
import { CONFIG, type Config } from '../../../config.js';
import { MetricReader, type Series } from '../metrics/metric-reader.js';
import { type Activity, ratesBetween } from './activity.js';
import { CountReader, methodAndRoute } from './count-reader.js';
import type { Backlog } from './fleet.schemas.js';
import { History } from './history.js';
import { OrderCounter } from './order-counter.js';
import { HOT_KEYS, type Snapshot } from './snapshot.js';
import { isWatching } from './work.js';

type Labels = Series['labels'];

/**
 * Where work waits for a MySQL connection. Orders queue for their own share of the pool. The
 * `*-lock-waits` pools are left out, since they are full whenever orders contend for a row.
 */
const MYSQL_QUEUES = ['mysql', 'order-writes', 'order-reads'];
/** How long the list of hot keys is reused, since computing it scans the whole in-memory cache. */
const HOT_KEYS_KEPT_MS = 2_500;

/** Converts this instance's metrics into the figures that the console shows. */
@Injectable()
export class Sampler {
  readonly instanceId = randomUUID();
  private lastSample: { activity: Activity; at: number; loop: EventLoopUtilization } | undefined;
  private readonly history = new History();
  private measured!: Pick<Snapshot, 'rates' | 'busy' | 'recent'>;
  private hottest = { at: -Infinity, keys: [] as Snapshot['hotKeys'] };

  constructor(
    private readonly reader: MetricReader,
    private readonly counts: CountReader,
    private readonly orders: OrderCounter,
    private readonly caches: Caches,
    private readonly health: Health,
    private readonly shutdown: Shutdown,
    @Inject(CONFIG) private readonly config: Config,
  ) {}

  /** Ends one interval and begins the next. */
  async measure(): Promise<void> {
    const [activity, totals] = await Promise.all([this.activity(), this.counts.read()]);
    const later = { activity, at: performance.now(), loop: performance.eventLoopUtilization() };
    const earlier = this.lastSample ?? later;
    this.lastSample = later;
    // The first interval has no length, and its rates are 0.
    const seconds = (later.at - earlier.at) / 1000 || 1;
    this.measured = {
      recent: this.history.record(later.at, totals, this.health.report()),
      rates: ratesBetween(earlier.activity, later.activity, seconds),
      busy: performance.eventLoopUtilization(later.loop, earlier.loop).utilization || 0,
    };
  }

  /** This instance now, with its rates over the last interval. */
  async snapshot(): Promise<Snapshot> {
    return {
      ...this.measured,
      id: this.instanceId,
      name: `${hostname()}:${this.config.PORT}${thisWorker ? ` worker ${thisWorker.number}` : ''}`,
      state: this.shutdown.signal.aborted ? 'stopping' : 'serving',
      uptimeSeconds: Math.floor(process.uptime()),
      memoryBytes: process.memoryUsage.rss(),
      pool: await this.pool(),
      counterLagSeconds: sum(await this.reader.read('counter_flush_lag_seconds')),
      lineStalledSeconds: sum(await this.reader.read('line_stalled_seconds')),
      stalledProductId: (await this.reader.read('line_stalled_product_id'))[0]?.value,
      demand: this.orders.demand(),
      checks: this.health.report(),
      hotKeys: this.hotKeys(),
    };
  }

  /** These figures come from MySQL and Redis, so one instance can read them for the whole fleet. */
  async backlog(): Promise<Backlog> {
    const read = async (name: string, merge: (series: Series[]) => number = sum) => {
      const series = await this.reader.read(name);
      return series.length > 0 ? merge(series) : null;
    };
    const [writes, oldestWriteSeconds, evictions, deadLetters] = await Promise.all([
      read('buffer_depth'),
      read('buffer_oldest_age_seconds', (series) => Math.max(...series.map(({ value }) => value))),
      read('cache_outbox_depth'),
      read('buffer_dead_letters'),
    ]);
    return { writes, oldestWriteSeconds, evictions, deadLetters };
  }

  private hotKeys(): Snapshot['hotKeys'] {
    const now = performance.now();
    if (now - this.hottest.at > HOT_KEYS_KEPT_MS) {
      this.hottest = { at: now, keys: this.caches.hottest(HOT_KEYS) };
    }
    return this.hottest.keys;
  }

  private async activity(): Promise<Activity> {
    const ofTraffic = async (name: string) =>
      (await this.reader.read(name)).filter(({ labels }) => !isWatching(methodAndRoute(labels)));
    const requests = await ofTraffic('http_requests_total');
    const durations = await ofTraffic('http_request_duration_seconds');
    const hits = await this.reader.read('cache_hits_total');
    return {
      counts: {
        requests: sum(requests),
        refusals: sum(requests, ({ status }) => String(status).startsWith('4')),
        errors: sum(requests, ({ status }) => String(status).startsWith('5')),
        statements: sum(await this.reader.read('mysql_statements_total')),
        l1Hits: sum(hits, ({ tier }) => tier === 'l1'),
        l2Hits: sum(hits, ({ tier }) => tier === 'l2'),
        bloomRefusals: sum(await this.reader.read('cache_bloom_refusals_total')),
        joinedReads: sum(await this.reader.read('cache_joined_reads_total')),
        loads: sum(await this.reader.read('cache_loads_total')),
      },
      answeredWithin: [...SECONDS_BUCKETS, '+Inf'].map((bound) =>
        sum(durations, ({ le }) => le === bound),
      ),
    };
  }

  private async pool(): Promise<Snapshot['pool']> {
    const read = async (name: string, pools = ['mysql']) =>
      sum(await this.reader.read(name), ({ pool }) => pools.includes(String(pool)));
    return {
      size: await read('pool_size'),
      inUse: await read('pool_in_use'),
      waiting: await read('pool_waiting', MYSQL_QUEUES),
    };
  }
}

function sum(series: Series[], counts: (labels: Labels) => boolean = () => true): number {
  return series.reduce((total, { labels, value }) => (counts(labels) ? total + value : total), 0);
}
