import { Injectable, Logger, type OnApplicationBootstrap, type OnModuleInit } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { Database, onceReachable } from '../database/index.js';
import { assertOnSingleton, type DecoratedMethod, DecoratedMethods } from '../decorating/index.js';
import { PeriodicTasks, Shutdown, UnsettledWork, withTimeout } from '../lifecycle/index.js';
import { describeError, Health } from '../observability/index.js';
import { BinlogFollower } from './binlog/binlog-follower.js';
import { checkTable } from './binlog/check-table.js';
import { CacheRegistry } from './cache-registry.js';
import { CACHE_USES, type CacheUse } from './decorators/cache-use.js';
import { LocalLease } from './invalidation/local-lease.js';
import { LogReader } from './invalidation/log-reader.js';
import { Sweeper } from './invalidation/sweeper.js';

/** The app starts after this long whatever is still going on, which then goes on behind it. */
const PATIENCE_MS = 5_000;

interface MethodUse extends CacheUse {
  readonly method: DecoratedMethod<unknown>;
}

/** Checks how the app uses its caches, and starts what keeps them fresh. */
@Injectable()
export class CacheStartup implements OnModuleInit, OnApplicationBootstrap {
  private readonly logger = new Logger('Breakwater');
  private uses: MethodUse[] = [];

  constructor(
    private readonly methods: DecoratedMethods,
    private readonly caches: CacheRegistry,
    private readonly dataSource: DataSource,
    private readonly database: Database,
    private readonly reader: LogReader,
    private readonly sweeper: Sweeper,
    private readonly follower: BinlogFollower,
    private readonly tasks: PeriodicTasks,
    private readonly shutdown: Shutdown,
    lease: LocalLease,
    health: Health,
    unsettled: UnsettledWork,
  ) {
    health.register('cache', () => ({ status: lease.isConnected ? 'up' : 'down' }));
    unsettled.register(async () => {
      await follower.settle();
      await sweeper.settle();
    });
  }

  async onModuleInit(): Promise<void> {
    this.uses = this.methods
      .findInAnyScope<CacheUse[]>(CACHE_USES)
      .flatMap((method) => method.metadata.map((use) => ({ ...use, method })));
    for (const { cache } of this.uses) this.caches.of(cache);
    if (this.uses.length > 0) assertReadsPrimary(this.dataSource);
    this.findWarmers();
    this.caches.seal();
    for (const followed of this.caches.followed) {
      await onceReachable("Checking a cache's table", () => checkTable(this.database, followed));
    }

    this.scheduleTasks();
    const starting = Promise.all([this.reader.start(), this.follower.start()]);
    await this.patiently('Starting the cache', starting);
  }

  async onApplicationBootstrap(): Promise<void> {
    const warming = this.uses
      .filter(({ role }) => role === 'listsKeys')
      .map(({ cache: { name }, method }) =>
        this.patiently(
          `Warming the cache "${name}"`,
          method.invoke().then((keys) => this.caches.warm(name, [...(keys as Iterable<unknown>)])),
        ),
      );
    await Promise.all(warming);
  }

  private findWarmers(): void {
    const { warmers } = this.caches;
    for (const { cache, role, method } of this.uses) {
      const { invoke, isOnSingleton } = role === 'listsKeys' ? assertOnSingleton(method) : method;
      if (!isOnSingleton) continue;
      if (role === 'readsMany') warmers.set(cache.name, invoke);
      if (role === 'readsOne' && !warmers.has(cache.name)) {
        // An array may stand for several arguments, and the wrong guess would be cached.
        warmers.set(cache.name, (keys) =>
          Promise.all(keys.filter((key) => !Array.isArray(key)).map((key) => invoke(key))),
        );
      }
    }
    for (const { cache, role, method } of this.uses) {
      if ((role !== 'writesThrough' && role !== 'listsKeys') || warmers.has(cache.name)) continue;
      throw new Error(
        `${role === 'listsKeys' ? '@WarmKeys' : 'writeThrough'} on ${method.name} has no way to ` +
          `load the cache "${cache.name}". Give that cache a @CachedRead method whose one argument ` +
          'is the key, or one with { many: true }, on a singleton provider.',
      );
    }
  }

  private scheduleTasks(): void {
    this.sweeper.start();
    this.tasks.schedule('cache hit counts', '1m', () => {
      for (const { local } of this.caches.all()) local.halveHits();
      return Promise.resolve();
    });
    for (const { definition, knownIds } of this.caches.all()) {
      if (!knownIds) continue;
      this.tasks.schedule(`bloom filter of ${definition.name}`, '500ms', () =>
        knownIds.maintain(this.shutdown.signal),
      );
    }
  }

  private async patiently(what: string, work: Promise<unknown>): Promise<void> {
    try {
      await withTimeout(work, PATIENCE_MS, () => new Error('it goes on in the background'));
    } catch (error) {
      this.logger.warn(`${what} has not finished: ${describeError(error)}`);
    }
  }
}

/** With `replication`, TypeORM sends reads to a replica, whose old row would stay in the cache. */
function assertReadsPrimary(dataSource: DataSource): void {
  const { replication } = dataSource.options as { replication?: { defaultMode?: string } };
  if (!replication || replication.defaultMode === 'master') return;
  throw new Error(
    "A cache must be filled from the primary. Set TypeORM's replication.defaultMode to 'master', " +
      'and mark the reads that may lag with @MayLag.',
  );
}
