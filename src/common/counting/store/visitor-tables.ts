import { Injectable } from '@nestjs/common';
import { DatabaseAdapter, upsertSql } from '../../database/index.js';
import { chunks } from '../../lists/index.js';
import type { JournalEntry, StoredSize } from './journal-plan.js';
import { BEFORE_ALL_ROWS, pages, type Row, ROWS_PER_STATEMENT, toBytes } from './pages.js';

const SNAPSHOTS = 'breakwater_counter_visitors';
const JOURNAL = 'breakwater_counter_visitor_journal';

/** Small, because a key's snapshot can take 15 KB, and its journal some 700 rows. */
export const KEYS_PER_STATEMENT = 100;

/** A copy of one key's visitors as Redis held them. */
export interface Snapshot extends Row {
  readonly recent: Buffer;
  readonly sketch: Buffer | null;
}

interface JournalRow extends Row {
  readonly ends_at: number;
  readonly hashes: Buffer;
}

interface SizesRow {
  readonly item: Buffer;
  readonly snapshot_bytes: string | number;
  readonly journal_bytes: number | null;
}

/**
 * The SQL for visitors. A key's visitors are those of its snapshot, and those that checkpoints have
 * appended to its journal since. Whoever changes either must hold the checkpoint token's lock.
 */
@Injectable()
export class VisitorTables {
  constructor(private readonly database: DatabaseAdapter) {}

  /** Leaves out the keys that have no snapshot. */
  async sizes(counter: string, keys: readonly string[]): Promise<Map<string, StoredSize>> {
    // Ordered by the whole primary key, the subquery reads one row for each key. With MAX, or with
    // a shorter ORDER BY on MySQL, it would read all of the key's rows.
    const rows = await this.database.query<SizesRow>(
      `SELECT item, LENGTH(recent) + COALESCE(LENGTH(sketch), 0) AS snapshot_bytes,
         (SELECT ends_at FROM ${JOURNAL} AS journal WHERE name = ? AND journal.item = snapshots.item
          ORDER BY name DESC, item DESC, ends_at DESC LIMIT 1) AS journal_bytes
       FROM ${SNAPSHOTS} AS snapshots WHERE name = ? AND item IN (?)`,
      [counter, counter, toBytes(keys)],
    );
    return new Map(
      rows.map((row) => [
        String(row.item),
        { snapshotBytes: Number(row.snapshot_bytes), journalBytes: row.journal_bytes ?? 0 },
      ]),
    );
  }

  async append(counter: string, entries: readonly JournalEntry[]): Promise<void> {
    for (const piece of chunks(entries, ROWS_PER_STATEMENT)) {
      await this.database.execute(`INSERT INTO ${JOURNAL} (name, item, ends_at, hashes) VALUES ?`, [
        piece.map(([key, endsAt, hashes]) => [counter, Buffer.from(key), endsAt, hashes]),
      ]);
    }
  }

  async setSnapshots(snapshots: readonly Snapshot[]): Promise<void> {
    await this.database.execute(
      upsertSql({
        into: SNAPSHOTS,
        columns: ['name', 'item', 'recent', 'sketch'],
        update: 'recent = new.recent, sketch = new.sketch',
      }),
      [snapshots.map(({ name, item, recent, sketch }) => [name, item, recent, sketch])],
    );
  }

  emptyJournals(counter: string, keys: readonly string[]): Promise<void> {
    return this.delete(JOURNAL, counter, keys);
  }

  async remove(counter: string, keys: readonly string[]): Promise<void> {
    await this.delete(SNAPSHOTS, counter, keys);
    await this.delete(JOURNAL, counter, keys);
  }

  snapshots() {
    return pages<Snapshot>(this.database, SNAPSHOTS, BEFORE_ALL_ROWS, KEYS_PER_STATEMENT);
  }

  journal() {
    return pages<JournalRow>(this.database, JOURNAL, { ...BEFORE_ALL_ROWS, ends_at: 0 });
  }

  private async delete(table: string, counter: string, keys: readonly string[]): Promise<void> {
    for (const piece of chunks(toBytes(keys), KEYS_PER_STATEMENT)) {
      const sql = `DELETE FROM ${table} WHERE name = ? AND item IN (?)`;
      await this.database.execute(sql, [counter, piece]);
    }
  }
}
