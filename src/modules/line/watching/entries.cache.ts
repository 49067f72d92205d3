import { defineCache } from '../../../common/cache/index.js';
import type { Standing } from '../line.schemas.js';

export interface StoredEntry {
  /** Null if MySQL has no such reservation. */
  readonly standing: Standing | null;
}

export const entryKey = (productId: number, userId: number): string => `${productId}:${userId}`;

/**
 * It names no table, since a draw would put a million rows through the binlog follower. Each step of
 * the line evicts instead. Drains and payments do not, so what they would change is not kept.
 */
export const storedEntries = defineCache<string, StoredEntry>({
  name: 'line-entry',
  ttl: ({ standing }) => (standing === null || standing.state === 'offered' ? 0 : '5m'),
  localSize: 100_000,
  checksPerMinute: 1,
});
