import { Injectable } from '@nestjs/common';
import { DatabaseAdapter, onceReachable } from '../../database/index.js';
import { BinlogFollower } from '../binlog/binlog-follower.js';
import { BloomFilters } from '../bloom/bloom-filters.js';
import type { CacheDefinition } from '../define-cache.js';
import { CatalogReader } from '../dependencies/catalog-reader.js';
import { checkDependencies } from '../dependencies/check-dependencies.js';
import { readCatalog } from '../dependencies/read-catalog.js';
import { UnconfirmedWrites } from '../dependencies/unconfirmed-writes.js';
import { WrittenRows } from '../dependencies/written-rows.js';
import type { TableWatcher } from '../table-watcher.js';
import { Switchover } from './switchover.js';

const STEP = "Checking the caches' tables";

@Injectable()
export class MysqlTableWatcher implements TableWatcher {
  constructor(
    private readonly database: DatabaseAdapter,
    private readonly catalogs: CatalogReader,
    private readonly follower: BinlogFollower,
    private readonly unconfirmed: UnconfirmedWrites,
    private readonly writtenRows: WrittenRows,
    private readonly bloomFilters: BloomFilters,
    private readonly switchover: Switchover,
  ) {}

  async selectOwn(caches: readonly CacheDefinition[]): Promise<CacheDefinition[]> {
    const names = caches.flatMap(({ dependencies }) => dependencies.map(({ table }) => table));
    const { data } = await onceReachable(STEP, () => readCatalog(this.database, names));
    const exists = (table: string) => data.tables.has(table) || data.views.has(table);
    return caches.filter(({ tables }) => tables.length === 0 || tables.some(exists));
  }

  async check(caches: readonly CacheDefinition[]): Promise<void> {
    // A loader that read an outdated row from a replica would cache it after its eviction.
    if (this.database.readsFromReplicas) {
      throw new Error(
        "A cache must be filled from the primary. Set TypeORM's replication.defaultMode to " +
          "'master', and mark the reads that may lag with @MayLag.",
      );
    }
    if (caches.every(({ tables }) => tables.length === 0)) return;
    const catalog = await onceReachable(STEP, () => this.catalogs.read());
    for (const cache of caches) checkDependencies(cache, catalog);
    this.catalogs.start();
    this.writtenRows.start();
    const withDependsOn = caches.filter(({ declaresAllReads }) => declaresAllReads);
    this.unconfirmed.start(new Set(withDependsOn.flatMap(({ tables }) => tables)));
  }

  start(): Promise<void> {
    this.switchover.start();
    this.bloomFilters.start();
    return this.follower.start();
  }

  async settle(): Promise<void> {
    await this.follower.settle();
    await this.catalogs.readIfOutdated();
    await this.unconfirmed.evictOverdue();
  }
}
