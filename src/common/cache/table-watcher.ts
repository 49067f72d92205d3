import { Injectable } from '@nestjs/common';
import { FollowedTables } from './followed-tables.js';

/** Evicts for what happens in the database itself, such as another program's write. */
export abstract class TableWatcher {
  /**
   * Whether the database is known to lack the table, in which case a cache that names it may belong
   * to another app in this process.
   */
  abstract isMissing(table: string): Promise<boolean>;

  /** Rejects if the caches are set up in a way that cannot be kept fresh. */
  abstract check(): Promise<void>;

  abstract start(): Promise<void>;

  /** Resolves once what has been written so far is evicted here. */
  abstract settle(): Promise<void>;
}

/** For `dataSource: false`, where there is no table to watch. */
@Injectable()
export class NoTableWatcher implements TableWatcher {
  constructor(private readonly followed: FollowedTables) {}

  isMissing(): Promise<boolean> {
    return Promise.resolve(false);
  }

  check(): Promise<void> {
    const [first] = this.followed.caches;
    if (!first) return Promise.resolve();
    return Promise.reject(
      new Error(
        `The cache "${first.cache}" names a table, which needs MySQL and its binlog, but ` +
          'BreakwaterModule has dataSource: false. Leave out table, and evict from each write.',
      ),
    );
  }

  start(): Promise<void> {
    return Promise.resolve();
  }

  settle(): Promise<void> {
    return Promise.resolve();
  }
}
