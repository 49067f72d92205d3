import { Injectable } from '@nestjs/common';
import { DatabaseAdapter, upsertSql } from '../../database/index.js';
import { Clock } from '../../lifecycle/index.js';
import { chunks } from '../../lists/index.js';
import { type Changes, oldestDayKept } from '../cells.js';
import { BEFORE_ALL_ROWS, pages, type Row, ROWS_PER_STATEMENT } from './pages.js';

/**
 * A log writer with no checkpoint for this long is assumed to have lost its log, and is deleted.
 */
const FORGOTTEN_AFTER_SECONDS = 30 * 86_400;

export interface TotalRow extends Row {
  readonly total: string | number;
}

/** The SQL for the counters' tables: totals, log writers and the checkpoint token. */
@Injectable()
export class CounterTables {
  constructor(
    private readonly database: DatabaseAdapter,
    private readonly clock: Clock,
  ) {}

  /**
   * Returns the checkpoint token, which the schema calls `mark`, and locks its row. The lock makes
   * checkpoints run one at a time across all instances.
   */
  async lockToken(): Promise<string> {
    const [row] = await this.database.query<{ mark: string }>(
      'SELECT mark FROM breakwater_counter_mark WHERE id = 1 FOR UPDATE',
    );
    if (!row) throw new Error('The row of breakwater_counter_mark has been deleted.');
    return row.mark;
  }

  async setToken(token: string): Promise<void> {
    await this.database.execute('UPDATE breakwater_counter_mark SET mark = ? WHERE id = 1', [
      token,
    ]);
  }

  /** Returns each log writer's id, with the number of its last flush in MySQL. */
  async writers(): Promise<Map<string, number>> {
    const rows = await this.database.query<{ writer: string; flush_number: string }>(
      'SELECT writer, flush_number FROM breakwater_counter_writers',
    );
    return new Map(rows.map((row) => [row.writer, Number(row.flush_number)]));
  }

  async setWriter(writer: string, flushNumber: number): Promise<void> {
    await this.database.execute(
      'REPLACE INTO breakwater_counter_writers VALUES (?, ?, UNIX_TIMESTAMP())',
      [writer, flushNumber],
    );
  }

  async removeWriter(writer: string): Promise<void> {
    await this.database.execute('DELETE FROM breakwater_counter_writers WHERE writer = ?', [
      writer,
    ]);
  }

  async addAmounts(amounts: Changes['amounts']): Promise<void> {
    const rows = [...amounts].flatMap(([setName, byKey]) =>
      [...byKey].map(([key, amount]) => [setName, Buffer.from(key), amount]),
    );
    for (const piece of chunks(rows, ROWS_PER_STATEMENT)) {
      await this.database.execute(
        upsertSql({
          into: 'breakwater_counter_totals',
          columns: ['name', 'item', 'total'],
          update: 'total = total + new.total',
        }),
        [piece],
      );
    }
  }

  /** Deletes up to `limit` totals of days that are no longer kept, and long-silent log writers. */
  async prune(limit: number): Promise<void> {
    await this.database.execute(
      'DELETE FROM breakwater_counter_totals WHERE name < ? ORDER BY name, item LIMIT ?',
      [oldestDayKept(this.clock.now()), limit],
    );
    await this.database.execute(
      'DELETE FROM breakwater_counter_writers WHERE seen_at < UNIX_TIMESTAMP() - ?',
      [FORGOTTEN_AFTER_SECONDS],
    );
  }

  totals(fromSetName: string) {
    const start = { ...BEFORE_ALL_ROWS, name: fromSetName };
    return pages<TotalRow>(this.database, 'breakwater_counter_totals', start);
  }

  removals() {
    return pages<Row>(this.database, 'breakwater_counter_removals', BEFORE_ALL_ROWS);
  }
}
