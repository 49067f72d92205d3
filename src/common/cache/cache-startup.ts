import { Injectable, type OnModuleInit } from '@nestjs/common';
import { inEmptyContext, PeriodicTasks, UnsettledWork } from '../lifecycle/index.js';
import { Health } from '../observability/index.js';
import { CacheRegistry } from './cache-registry.js';
import { Checker } from './checking/checker.js';
import { DeclaredCaches } from './declared-caches.js';
import { FollowedTables } from './dependencies/followed-tables.js';
import { LocalLease } from './invalidation/local-lease.js';
import { LogReader } from './invalidation/log-reader.js';
import { Sweeper } from './outbox/sweeper.js';
import { waitAtStart } from './support/wait-at-start.js';
import { TableWatcher } from './table-watcher.js';
import { Warmers } from './warming/warmers.js';

/** Starts the background work that keeps caches fresh, once the app has a cache. */
@Injectable()
export class CacheStartup implements OnModuleInit {
  private starting: Promise<void> | undefined;

  constructor(
    private readonly declared: DeclaredCaches,
    private readonly caches: CacheRegistry,
    private readonly warmers: Warmers,
    private readonly followed: FollowedTables,
    private readonly tables: TableWatcher,
    private readonly reader: LogReader,
    private readonly sweeper: Sweeper,
    private readonly checker: Checker,
    private readonly lease: LocalLease,
    private readonly tasks: PeriodicTasks,
    private readonly health: Health,
    private readonly unsettled: UnsettledWork,
  ) {}

  async onModuleInit(): Promise<void> {
    const { declared, caches } = this;
    for (const { cache } of declared.uses) caches.of(cache);
    for (const cache of await this.tables.selectOwn(declared.undecorated)) caches.of(cache);
    this.warmers.findAmong(declared.uses);
    this.followed.fix(caches.all().map(({ definition }) => definition));
    if (caches.all().length > 0)
      await this.tables.check(caches.all().map(({ definition }) => definition));
    // A cache that comes later does not wait: until the instance holds its lease, reads go to loaders.
    caches.forEach((cache) => {
      this.starting ??= inEmptyContext(() => this.start());
      this.checker.watch(cache);
    });
    await this.starting;
  }

  private start(): Promise<void> {
    const { sweeper, tables } = this;
    this.health.register('cache', () => ({ status: this.lease.isConnected ? 'up' : 'down' }));
    this.unsettled.register(async () => {
      await tables.settle();
      await sweeper.settle();
    });
    sweeper.start();
    this.tasks.schedule('cache hit counts', '1m', () => {
      for (const { local } of this.caches.all()) local.halveHits();
      return Promise.resolve();
    });
    return waitAtStart('Starting the cache', Promise.all([this.reader.start(), tables.start()]));
  }
}
