import type { DatabaseAdapter } from '../../database/index.js';
import type { FollowedTables } from '../dependencies/followed-tables.js';
import type { LocalLease } from '../invalidation/local-lease.js';
import { Tag } from '../tags/tags.js';
import { BloomFilter } from './bloom-filter.js';

/** A row that never reached the binlog, with an id below the highest, is hidden for this long. */
const LONGEST_AGE_MS = 60 * 60 * 1000;
const IDS_PER_CHUNK = 5_000;
const LEAST_CAPACITY = 100_000;
const HEADROOM = 1.05;
/** This far past its capacity a filter nears 2% false positives, and a larger one is built. */
const OVERFULL = 1.12;
/** MySQL would also find row 7 for '07' or '7.0', which the filter has never been given. */
const INTEGER = /^(?:0|-?[1-9]\d*)$/;

/** A row's tag has its id as a double, so ids beyond 2^53 are compared in that form. */
const rounded = (id: string) => (id.length < 16 ? id : String(Number(id)));

/**
 * The ids that a table holds, as a bloom filter. A row is either seen by the scan or evicted after
 * the scan began, and every evicted id is added. So the filter never hides a row, as long as it is
 * discarded whenever an eviction does not name its ids.
 */
export class KnownIds {
  private complete: BloomFilter | undefined;
  private building: BloomFilter | undefined;
  private lastCount = 0;
  private builtAt = 0;
  /** The highest id that a scan has found. */
  private highest: string | undefined;
  private readonly tagPrefix: string;

  constructor(
    private readonly source: { readonly table: string; readonly column: string },
    private readonly services: {
      readonly database: DatabaseAdapter;
      readonly followed: FollowedTables;
      readonly lease: LocalLease;
    },
  ) {
    this.tagPrefix = Tag.row(source.table, source.column, '');
  }

  get bytesInUse(): number {
    return this.isFollowed(performance.now()) ? (this.complete?.bytes ?? 0) : 0;
  }

  /** True if no row has this id. The answer can be trusted only while the L1 lease holds. */
  rulesOut(id: string, now: number): boolean {
    return (
      this.complete?.mayHold(rounded(id)) === false && this.isFollowed(now) && INTEGER.test(id)
    );
  }

  add(id: string): void {
    this.complete?.add(rounded(id));
    this.building?.add(rounded(id));
  }

  addFromTags(tags: readonly string[]): void {
    const { tagPrefix } = this;
    for (const tag of tags) if (tag.startsWith(tagPrefix)) this.add(tag.slice(tagPrefix.length));
  }

  discard(): void {
    this.complete = this.building = undefined;
  }

  /** Builds a filter if there is none that is large and recent enough, or else adds the newest ids. */
  async maintain(signal: AbortSignal): Promise<void> {
    const { complete } = this;
    const now = performance.now();
    if (!this.services.lease.isConnected || !this.isFollowed(now)) return;
    const isRoomy = complete && complete.count < complete.capacity * OVERFULL;
    if (isRoomy && now - this.builtAt < LONGEST_AGE_MS) {
      // Finds the rows that were inserted with sql_log_bin=0, which are never evicted.
      await this.scan(this.highest, complete, () => this.complete === complete && !signal.aborted);
      return;
    }

    const rows = Math.max(await this.estimateRows(), this.lastCount, complete?.count ?? 0);
    const filter = new BloomFilter(Math.max(LEAST_CAPACITY, Math.ceil(rows * HEADROOM)));
    const isWanted = () => this.building === filter && !signal.aborted;
    this.building = filter;
    this.highest = undefined;
    const count = await this.scan(undefined, filter, isWanted);
    if (!isWanted()) return;
    this.lastCount = count;
    this.builtAt = now;
    this.complete = filter;
    this.building = undefined;
  }

  /** Adds the table's ids above `from` to the filter, and returns how many there were. */
  private async scan(from: string | undefined, filter: BloomFilter, isWanted: () => boolean) {
    for (let last = from, count = 0; ;) {
      const ids = await this.idsAfter(last);
      if (!isWanted()) return count;
      for (const id of ids) filter.add(rounded(id));
      count += ids.length;
      this.highest = last = ids.at(-1) ?? last;
      if (ids.length < IDS_PER_CHUNK) return count;
    }
  }

  private isFollowed(now: number): boolean {
    return this.services.followed.isCurrent(now);
  }

  /**
   * An estimate, since COUNT(*) would scan the table. If it is too low, the filter fills up and is
   * built again with the number of ids that this build found.
   */
  private async estimateRows(): Promise<number> {
    const [table] = await this.query<{ estimate: string | number | null }>(
      `SELECT table_rows AS estimate FROM information_schema.tables
       WHERE table_schema = DATABASE() AND table_name = ?`,
      [this.source.table],
    );
    return Number(table?.estimate ?? 0);
  }

  private async idsAfter(last: string | undefined): Promise<string[]> {
    const { table: name, column } = this.source;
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
