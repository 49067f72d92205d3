import type { DatabaseAdapter } from '../../database/index.js';
import type { CacheTable } from '../define-cache.js';
import type { FollowedTables } from '../followed-tables.js';
import type { LocalLease } from '../invalidation/local-lease.js';
import { BloomFilter } from './bloom-filter.js';

/**
 * Other programs' writes are promised to show within 2 s, so the filter is used only while the
 * binlog has been followed that recently.
 */
const HEARTBEAT_MS = 2_000;
const IDS_PER_CHUNK = 5_000;
const LEAST_CAPACITY = 100_000;
const HEADROOM = 1.05;
/** This far past its capacity a filter nears 2% false positives, and a larger one is built. */
const OVERFULL = 1.12;
/** MySQL would also find row 7 for '07' or '7.0', which the filter has never been given. */
const INTEGER = /^(?:0|-?[1-9]\d*)$/;

/**
 * The ids that a table holds, as a bloom filter. A row is either seen by the scan or evicted after
 * the scan began, and every evicted id is added. So the filter never hides a row, as long as it is
 * discarded whenever an eviction does not name its ids.
 */
export class KnownIds {
  private complete: BloomFilter | undefined;
  private building: BloomFilter | undefined;
  private lastCount = 0;

  constructor(
    private readonly table: CacheTable<unknown>,
    private readonly services: {
      readonly database: DatabaseAdapter;
      readonly followed: FollowedTables;
      readonly lease: LocalLease;
    },
  ) {}

  get bytesInUse(): number {
    return this.isFollowed(performance.now()) ? (this.complete?.bytes ?? 0) : 0;
  }

  /** True if no row has this id. The answer can be trusted only while the L1 lease holds. */
  rulesOut(id: string, now: number): boolean {
    return this.complete?.mayHold(id) === false && this.isFollowed(now) && INTEGER.test(id);
  }

  add(id: string): void {
    this.complete?.add(id);
    this.building?.add(id);
  }

  discard(): void {
    this.complete = this.building = undefined;
  }

  /** Builds a filter if there is none, or none large enough. */
  async maintain(signal: AbortSignal): Promise<void> {
    const { complete } = this;
    if (complete && complete.count < complete.capacity * OVERFULL) return;
    if (!this.services.lease.isConnected || !this.isFollowed(performance.now())) return;

    const rows = Math.max(await this.estimateRows(), this.lastCount, complete?.count ?? 0);
    const filter = new BloomFilter(Math.max(LEAST_CAPACITY, Math.ceil(rows * HEADROOM)));
    this.building = filter;
    let count = 0;
    let last: string | undefined;
    do {
      const ids = await this.idsAfter(last);
      if (this.building !== filter || signal.aborted) return;
      for (const id of ids) filter.add(id);
      count += ids.length;
      last = ids[IDS_PER_CHUNK - 1];
    } while (last !== undefined);
    this.lastCount = count;
    this.complete = filter;
    this.building = undefined;
  }

  private isFollowed(now: number): boolean {
    return now - this.services.followed.appliedAt < HEARTBEAT_MS;
  }

  /**
   * An estimate, since COUNT(*) would scan the table. If it is too low, the filter fills up and is
   * built again with the number of ids that this build found.
   */
  private async estimateRows(): Promise<number> {
    const [table] = await this.query<{ estimate: string | number | null }>(
      `SELECT table_rows AS estimate FROM information_schema.tables
       WHERE table_schema = DATABASE() AND table_name = ?`,
      [this.table.name],
    );
    return Number(table?.estimate ?? 0);
  }

  private async idsAfter(last: string | undefined): Promise<string[]> {
    const { name, key: column } = this.table;
    const rows = await this.query<{ known_id: string }>(
      `SELECT CAST(?? + 0 AS CHAR) AS known_id FROM ??
       WHERE ?? ${last === undefined ? 'IS NOT NULL' : `> ${BigInt(last)}`}
       ORDER BY ?? LIMIT ${IDS_PER_CHUNK}`,
      [column, name, column, column],
    );
    return rows.map(({ known_id }) => known_id);
  }

  private query<Row>(sql: string, parameters?: unknown[]): Promise<Row[]> {
    const { database } = this.services;
    return database.background(() => database.query<Row>(sql, parameters));
  }
}
