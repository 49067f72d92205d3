import {
  type BinlogFeed,
  BinlogGap,
  type BinlogPosition,
  type DatabaseAdapter,
} from '../../database/index.js';
import type { FollowedCache } from '../followed-tables.js';
import type { Eviction } from '../invalidation/eviction.js';
import type { Cascade } from './cascades.js';
import { Changes } from './changes.js';

const NEW_CASCADE = /\bon\s+(delete|update)\s+(cascade|set\s+null)\b/i;

/** Reads the binlog from a position, and gathers what its changes evict. */
export class BinlogStream {
  private readonly feed: BinlogFeed;
  private readonly changes: Changes;
  private failure: Error | undefined;

  constructor(
    database: DatabaseAdapter,
    followed: readonly FollowedCache[],
    cascades: readonly Cascade[],
    from: BinlogPosition,
  ) {
    const { name } = database;
    const tables = [
      ...followed.map(({ table }) => table.name),
      ...cascades.map(({ table }) => table),
    ];
    const changes = (this.changes = new Changes(name, followed, cascades));
    this.feed = database.readBinlog(
      { from, tables },
      {
        inserted: (table, rows) => changes.addRows(table, rows),
        updated: (table, updates) => changes.addUpdated(table, updates),
        deleted: (table, rows) => changes.addDeleted(table, rows),
        partialRows: (table) => changes.addUnknownRows(table),
        statement: (currentDatabase, sql) => {
          changes.addStatement(currentDatabase, sql);
          if (currentDatabase !== name || !NEW_CASCADE.test(sql)) return;
          this.fail(new BinlogGap('A foreign key has been added'));
        },
        failed: (error) => this.fail(error),
      },
    );
  }

  get isOpen(): boolean {
    return this.failure === undefined;
  }

  get bytesRead(): number {
    return this.feed.bytesRead;
  }

  get position(): BinlogPosition {
    return this.feed.position;
  }

  /** The evictions since the last call, and a position from which none of the rest is missed. */
  take(): { evictions: Eviction[]; position: BinlogPosition } {
    if (this.failure) throw this.failure;
    return { evictions: this.changes.take(), position: this.position };
  }

  /** Stops reading at once. `take` then throws the first reason given. */
  fail(reason: Error): void {
    if (this.failure) return;
    this.failure = reason;
    this.feed.close();
  }

  close(): void {
    this.fail(new Error('The stream is closed'));
  }
}
