import type { FollowedCache } from '../cache-registry.js';
import type { CacheTable, TableRow } from '../define-cache.js';
import { entryId } from '../encoding/entry-id.js';
import type { Eviction } from '../invalidation/eviction.js';

/** Past this, dropping the cache is cheaper than naming its keys. */
const MOST_IDS = 50_000;
const WORDS = /[\p{L}\p{N}_$-]+/gu;

/** What the binlog has shown since it was last asked, as evictions. */
export class Changes {
  private readonly pending = new Map<string, Set<string> | 'all'>();

  constructor(
    private readonly database: string,
    private readonly followed: readonly FollowedCache[],
  ) {}

  addRows(tableName: string, rows: readonly TableRow[], { deleted = false } = {}): void {
    for (const { cache, table } of this.followed) {
      const ids = this.pending.get(cache) ?? new Set();
      if (ids === 'all' || table.name.toLowerCase() !== tableName.toLowerCase()) continue;
      if (deleted && table.dropOnDelete) {
        this.pending.set(cache, 'all');
        continue;
      }
      try {
        for (const row of rows) for (const key of keysOf(table, row)) ids.add(entryId(key));
        if (ids.size > 0) this.pending.set(cache, ids.size > MOST_IDS ? 'all' : ids);
      } catch {
        this.pending.set(cache, 'all');
      }
    }
  }

  /** A statement gives no rows, so one that names a table (TRUNCATE, ALTER, RENAME) drops its caches. */
  addStatement(currentDatabase: string, statement: string): void {
    const text = statement.toLowerCase();
    const database = this.database.toLowerCase();
    if (currentDatabase.toLowerCase() !== database && !text.includes(database)) return;
    const words = new Set(text.match(WORDS));
    for (const { cache, table } of this.followed) {
      const parts = table.name.toLowerCase().match(WORDS) ?? [];
      if (parts.every((part) => words.has(part))) this.pending.set(cache, 'all');
    }
  }

  take(): Eviction[] {
    const evictions = [...this.pending].map(([cache, ids]) =>
      ids === 'all' ? { cache } : { cache, ids: [...ids] },
    );
    this.pending.clear();
    return evictions;
  }
}

function keysOf({ key }: CacheTable<unknown>, row: TableRow): readonly unknown[] {
  if (typeof key === 'string' && !(key in row)) throw new Error('The column is gone.');
  const keys = typeof key === 'string' ? row[key] : key(row);
  if (keys == null) return [];
  return Array.isArray(keys) ? keys : [keys];
}
