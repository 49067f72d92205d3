import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../../database/index.js';
import { PeriodicTasks, Shutdown } from '../../lifecycle/index.js';
import { Evictor } from '../invalidation/evictor.js';
import { evictionOfTags, Tag } from '../tags/tags.js';
import { FollowedTables } from './followed-tables.js';

const CHECK_EVERY = '200ms';
/** With the check and the eviction that follow, this fits in the promised 2 s. */
const PATIENCE_MS = 1_500;

/** Moments on `performance.now()`. */
interface Writes {
  first: number;
  last: number;
}

/**
 * Keeps caches with `dependsOn` right for the app's own writes where the binlog is off or late. A
 * write that the binlog has not shown in time evicts all entries that depend on its table.
 */
@Injectable()
export class UnconfirmedWrites {
  private readonly byTable = new Map<string, Writes>();

  constructor(
    private readonly database: DatabaseAdapter,
    private readonly followed: FollowedTables,
    private readonly evictor: Evictor,
    private readonly tasks: PeriodicTasks,
    private readonly shutdown: Shutdown,
  ) {}

  /** @param tables In lower case. */
  start(tables: ReadonlySet<string>): void {
    if (tables.size === 0) return;
    this.database.watchWrites({ committed: (statements) => this.note(statements, tables) });
    this.tasks.schedule('unconfirmed writes', CHECK_EVERY, () => this.evictOverdue());
    // Another instance's follower can confirm writes that this one no longer waits for.
    this.shutdown.on('leave', () => (this.followed.isCurrent() ? undefined : this.evictOverdue()));
  }

  async evictOverdue(): Promise<void> {
    const { followed, byTable, database } = this;
    const now = performance.now();
    const overdue: [string, Writes][] = [];
    for (const [table, writes] of byTable) {
      const waitedMs = now - Math.max(writes.first, followed.appliedAt);
      if (writes.last < followed.appliedAt) byTable.delete(table);
      else if (waitedMs > PATIENCE_MS || !followed.isCurrent(now)) overdue.push([table, writes]);
    }
    if (overdue.length === 0) return;
    const tags = overdue.map(([table]) => Tag.unconfirmedWrite(table));
    await database.background(() => this.evictor.evict(evictionOfTags(tags)));
    for (const [table, writes] of overdue) {
      if (writes.last < now) byTable.delete(table);
      else writes.first = now;
    }
  }

  private note(statements: readonly string[], tables: ReadonlySet<string>): void {
    const now = performance.now();
    for (const table of statements.flatMap((sql) => this.followed.catalog.tablesWrittenBy(sql))) {
      const writes = this.byTable.get(table);
      if (writes) writes.last = now;
      else if (tables.has(table)) this.byTable.set(table, { first: now, last: now });
    }
  }
}
