import { isDeepStrictEqual, types } from 'node:util';
import type { RowUpdate } from '../../database/index.js';
import type { FollowedCache } from '../followed-tables.js';
import type { CacheTable, TableRow } from '../define-cache.js';
import { keyId } from '../../encoding/index.js';
import type { Eviction } from '../invalidation/eviction.js';
import type { Cascade } from './cascades.js';

/**
 * With more changed keys than this the whole cache is dropped, since evicting them one by one would
 * delay the evictions of later writes.
 */
const MOST_IDS = 10_000;
const WORDS = /[\p{L}\p{N}_$-]+/gu;
/**
 * An XA transaction's rows are logged when it is prepared, before others can see them. So the old
 * rows may have been cached again by the time it commits.
 */
const XA_COMMIT = /^xa commit\b/;

const isSameTable = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** Collects the binlog's changes as evictions, until `take` is called. */
export class Changes {
  private readonly pending = new Map<string, Set<string> | 'all'>();

  constructor(
    private readonly database: string,
    private readonly followed: readonly FollowedCache[],
    private readonly cascades: readonly Cascade[] = [],
  ) {}

  addRows(tableName: string, rows: readonly TableRow[]): void {
    for (const { cache, table } of this.followed) {
      const ids = this.pending.get(cache) ?? new Set();
      if (ids === 'all' || !isSameTable(table.name, tableName)) continue;
      try {
        for (const row of rows) for (const key of keysOf(table, row)) ids.add(keyId(key));
        if (ids.size > 0) this.pending.set(cache, ids.size > MOST_IDS ? 'all' : ids);
      } catch {
        this.pending.set(cache, 'all');
      }
    }
  }

  addDeleted(tableName: string, rows: readonly TableRow[]): void {
    this.addRows(tableName, rows);
    this.addCascades(tableName, ({ onDelete }) => onDelete);
    for (const { cache, table } of this.followed) {
      if (table.dropOnDelete && isSameTable(table.name, tableName)) this.pending.set(cache, 'all');
    }
  }

  addUpdated(tableName: string, updates: readonly RowUpdate[]): void {
    const rows = updates.flatMap(({ before, after }) => [before, after]);
    const hasChanged = (column: string) =>
      updates.some(({ before, after }) => !isDeepStrictEqual(before[column], after[column]));
    this.addRows(tableName, rows);
    this.addCascades(tableName, ({ onUpdate, column }) => onUpdate && hasChanged(column));
  }

  /** For rows that were logged without some of their columns, any of which may hold a key. */
  addUnknownRows(tableName: string): void {
    for (const { cache, table } of this.followed) {
      if (isSameTable(table.name, tableName)) this.pending.set(cache, 'all');
    }
  }

  /**
   * A logged statement (TRUNCATE, ALTER, RENAME) comes with no rows, so every cache whose table it
   * names is dropped.
   */
  addStatement(currentDatabase: string, statement: string): void {
    const text = statement.toLowerCase();
    const database = this.database.toLowerCase();
    if (currentDatabase.toLowerCase() !== database && !text.includes(database)) return;
    const words = new Set(text.match(WORDS));
    const names = (table: string) =>
      (table.toLowerCase().match(WORDS) ?? []).every((part) => words.has(part));
    for (const { cache, table } of this.followed) {
      if (names(table.name) || XA_COMMIT.test(text)) this.pending.set(cache, 'all');
    }
    for (const { cache, table } of this.cascades) if (names(table)) this.pending.set(cache, 'all');
  }

  take(): Eviction[] {
    const evictions = [...this.pending].map(([cache, ids]) =>
      ids === 'all' ? { cache } : { cache, ids: [...ids] },
    );
    this.pending.clear();
    return evictions;
  }

  private addCascades(tableName: string, isSetOff: (cascade: Cascade) => boolean): void {
    for (const cascade of this.cascades) {
      if (isSameTable(cascade.table, tableName) && isSetOff(cascade)) {
        this.pending.set(cascade.cache, 'all');
      }
    }
  }
}

function keysOf({ key }: CacheTable<unknown>, row: TableRow): readonly unknown[] {
  if (typeof key === 'string' && !(key in row)) throw new Error('The column is gone.');
  const keys = typeof key === 'string' ? row[key] : key(row);
  // Readers may write one date as different keys, such as text or a `Date`, so the key to evict is
  // not known. Throwing drops the whole cache.
  if (typeof key === 'string' && types.isDate(keys)) throw new Error('Its spelling is not known.');
  if (keys == null) return [];
  return Array.isArray(keys) ? keys : [keys];
}
