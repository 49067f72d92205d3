import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../../database/index.js';
import { REQUEST } from '../dependencies/receipts.js';
import { type Eviction, split } from '../invalidation/eviction.js';
import { CACHE_TABLES } from '../mysql/migrations/index.js';
import { dueTimes, Outbox, type OutboxPage, type SweepScope } from './outbox.js';
import { ReloadKeys } from './reload-keys.js';

const PAGE = 250;
const MOST_COUNTED = 100_000;

interface Row {
  id: string | number;
  is_due: string | number;
  cache_name: string;
  entry_ids: Buffer | null;
  reload_keys: Buffer | null;
  tenant: Buffer | null;
}

interface Depth {
  cache_name: string;
  depth: string | number;
}

/** The outbox as a table, whose rows commit together with their write. */
@Injectable()
export class MysqlOutbox extends Outbox {
  private readonly reloadKeys = new ReloadKeys();
  private counting: Promise<Depth[]> | undefined;

  constructor(private readonly database: DatabaseAdapter) {
    super();
  }

  get isReachable(): boolean {
    return this.database.isUp;
  }

  /** Nothing need be stored yet: if the writer dies before `add`, its write is rolled back. */
  expect(): Promise<void> {
    return Promise.resolve();
  }

  async add(evictions: readonly Eviction[], delayMs: number): Promise<void> {
    // Ids go as bytes, which the character set of the host's connection cannot mangle.
    const rows = evictions.flatMap(split).flatMap((eviction) => {
      const { cache, ids, tenant } = eviction;
      return dueTimes(delayMs).map((delay) => [
        delay * 1000,
        cache,
        ids ? Buffer.from(JSON.stringify(ids)) : null,
        this.reloadKeys.encode(eviction) ?? null,
        tenant === undefined ? null : Buffer.from(tenant),
      ]);
    });
    if (rows.length === 0) return;
    await this.database.ensureTables(CACHE_TABLES);
    await this.database.execute(
      `INSERT INTO breakwater_cache_outbox (due_at, cache_name, entry_ids, reload_keys, tenant)
       VALUES ${rows.map(() => '(UTC_TIMESTAMP(3) + INTERVAL ? MICROSECOND, ?, ?, ?, ?)').join()}`,
      rows.flat(),
    );
  }

  retry(evictions: readonly Eviction[]): Promise<void> {
    return this.database.background(() => this.add(evictions, 0));
  }

  async *pages(scope: SweepScope): AsyncIterable<OutboxPage> {
    for (let after: Row['id'] | undefined = 0; after !== undefined;) {
      const rows: Row[] = await this.select(
        `SELECT id, due_at <= UTC_TIMESTAMP(3) AS is_due, cache_name, entry_ids, reload_keys, tenant
         FROM breakwater_cache_outbox
         WHERE id > ${BigInt(after)} ${scope === 'due' ? 'AND due_at <= UTC_TIMESTAMP(3)' : ''}
         ORDER BY id LIMIT ${PAGE}`,
      );
      if (rows.length === 0) return;
      const due = rows.filter((row) => scope === 'allAsDue' || Number(row.is_due) === 1);
      const evictions = rows.flatMap((row) =>
        row.cache_name === REQUEST ? [] : this.toEviction(row),
      );
      yield { evictions, removeDue: () => this.remove(due) };
      after = rows[PAGE - 1]?.id;
    }
  }

  /** Concurrent calls, as in one scrape of the metrics, share a statement. */
  async depthOf(cache: string): Promise<number> {
    const counts = await (this.counting ??= this.select<Depth>(
      `SELECT cache_name, COUNT(*) AS depth
       FROM (SELECT cache_name FROM breakwater_cache_outbox LIMIT ${MOST_COUNTED}) AS waiting
       GROUP BY cache_name`,
    ).finally(() => (this.counting = undefined)));
    return Number(counts.find(({ cache_name }) => cache_name === cache)?.depth ?? 0);
  }

  private async select<Result>(sql: string): Promise<Result[]> {
    const { database } = this;
    await database.ensureTables(CACHE_TABLES);
    return database.background(() => database.query<Result>(sql));
  }

  private async remove(rows: readonly Row[]): Promise<void> {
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

  private toEviction(row: Row): Eviction {
    return {
      cache: row.cache_name,
      tenant: row.tenant?.toString(),
      ids: row.entry_ids ? (JSON.parse(row.entry_ids.toString()) as string[]) : undefined,
      reload: row.reload_keys ? this.reloadKeys.decode(row.reload_keys) : undefined,
    };
  }
}
