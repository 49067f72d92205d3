import { Injectable } from '@nestjs/common';
import { DatabaseAdapter, onceReachable } from '../../database/index.js';
import { BinlogFollower } from '../binlog/binlog-follower.js';
import { BloomFilters } from '../bloom/bloom-filters.js';
import { FollowedTables } from '../followed-tables.js';
import type { TableWatcher } from '../table-watcher.js';
import { checkTable, columnsOf } from './check-table.js';
import { Switchover } from './switchover.js';

const STEP = "Checking a cache's table";

@Injectable()
export class MysqlTableWatcher implements TableWatcher {
  constructor(
    private readonly database: DatabaseAdapter,
    private readonly followed: FollowedTables,
    private readonly follower: BinlogFollower,
    private readonly bloomFilters: BloomFilters,
    private readonly switchover: Switchover,
  ) {}

  async isMissing(table: string): Promise<boolean> {
    const columns = await onceReachable(STEP, () => columnsOf(this.database, table));
    return columns.length === 0;
  }

  async check(): Promise<void> {
    // A loader that read an outdated row from a replica would cache it after its eviction.
    if (this.database.readsFromReplicas) {
      throw new Error(
        "A cache must be filled from the primary. Set TypeORM's replication.defaultMode to " +
          "'master', and mark the reads that may lag with @MayLag.",
      );
    }
    for (const followed of this.followed.caches) {
      await onceReachable(STEP, () => checkTable(this.database, followed));
    }
  }

  start(): Promise<void> {
    this.switchover.start();
    this.bloomFilters.start();
    return this.follower.start();
  }

  settle(): Promise<void> {
    return this.follower.settle();
  }
}
