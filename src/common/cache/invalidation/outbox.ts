import { Injectable } from '@nestjs/common';
import { Database } from '../../database/index.js';
import { ValueCodec } from '../../encoding/index.js';
import { type Eviction, split } from './eviction.js';

export const OUTBOX_PAGE = 250;
/** A row is also the retry of a failed eviction, which must not wait for a long `delay`. */
const LATEST_RETRY_MS = 500;
const MOST_COUNTED = 100_000;

export interface OutboxRow {
  readonly id: string;
  readonly isDue: boolean;
  readonly eviction: Eviction;
}

interface StoredRow {
  id: string | number;
  is_due: string | number;
  cache_name: string;
  entry_ids: Buffer | null;
  reload_keys: Buffer | null;
  tenant: Buffer | null;
}

/** Evictions that commit together with their write, and so outlive the writer. */
@Injectable()
export class Outbox {
  private readonly codec = new ValueCodec({ subject: 'A key for writeThrough' });
  private counting: Promise<{ cache_name: string; depth: string | number }[]> | undefined;

  constructor(private readonly database: Database) {}

  /** One statement, on the caller's transaction. */
  async add(evictions: readonly Eviction[], delayMs: number): Promise<void> {
    const delays = delayMs > LATEST_RETRY_MS ? [LATEST_RETRY_MS, delayMs] : [delayMs];
    // Ids go as bytes, which the character set of the host's connection cannot mangle.
    const rows = evictions.flatMap(split).flatMap(({ cache, ids, reload, tenant }) =>
      delays.map((delay) => [
        delay * 1000,
        cache,
        ids ? Buffer.from(JSON.stringify(ids)) : null,
        // A sweep could not load a tenant's entry, since it has no tenant's context.
        reload && tenant === undefined ? this.codec.encode(reload) : null,
        tenant === undefined ? null : Buffer.from(tenant),
      ]),
    );
    if (rows.length === 0) return;
    await this.database.execute(
      `INSERT INTO breakwater_cache_outbox (due_at, cache_name, entry_ids, reload_keys, tenant)
       VALUES ${rows.map(() => '(UTC_TIMESTAMP(3) + INTERVAL ? MICROSECOND, ?, ?, ?, ?)').join()}`,
      rows.flat(),
    );
  }

  async pageAfter(id: string, which: 'due' | 'all'): Promise<OutboxRow[]> {
    const rows = await this.database.background(() =>
      this.database.query<StoredRow>(
        `SELECT id, due_at <= UTC_TIMESTAMP(3) AS is_due, cache_name, entry_ids, reload_keys, tenant
         FROM breakwater_cache_outbox
         WHERE id > ? ${which === 'due' ? 'AND due_at <= UTC_TIMESTAMP(3)' : ''}
         ORDER BY id LIMIT ${OUTBOX_PAGE}`,
        [id],
      ),
    );
    return rows.map((row) => ({
      id: String(row.id),
      isDue: Number(row.is_due) === 1,
      eviction: {
        cache: row.cache_name,
        tenant: row.tenant?.toString(),
        ids: row.entry_ids ? (JSON.parse(row.entry_ids.toString()) as string[]) : undefined,
        reload: row.reload_keys ? this.keysToReload(row.reload_keys) : undefined,
      },
    }));
  }

  async remove(rows: readonly OutboxRow[]): Promise<void> {
    if (rows.length === 0) return;
    // One look-up for each id. For `id IN (…)` MariaDB scans a table this small, even under FORCE
    // INDEX, and would then wait for the rows of every open transaction.
    const ids = rows.map(({ id }) => `SELECT ${BigInt(id)} AS id`).join(' UNION ALL ');
    await this.database.background(() =>
      this.database.execute(
        `DELETE swept FROM (${ids}) AS done
         STRAIGHT_JOIN breakwater_cache_outbox AS swept FORCE INDEX (PRIMARY) ON swept.id = done.id`,
      ),
    );
  }

  /** The caches of one scrape share a statement. */
  async depthOf(cache: string): Promise<number> {
    const counts = await (this.counting ??= this.database
      .background(() =>
        this.database.query<{ cache_name: string; depth: string | number }>(
          `SELECT cache_name, COUNT(*) AS depth
           FROM (SELECT cache_name FROM breakwater_cache_outbox LIMIT ${MOST_COUNTED}) AS waiting
           GROUP BY cache_name`,
        ),
      )
      .finally(() => (this.counting = undefined)));
    return Number(counts.find(({ cache_name }) => cache_name === cache)?.depth ?? 0);
  }

  /** A key of a class that only the writer knows is still evicted, and the next read loads it. */
  private keysToReload(bytes: Buffer): unknown[] | undefined {
    try {
      return this.codec.decode(bytes) as unknown[];
    } catch {
      return undefined;
    }
  }
}
