import { defineCache } from '../../../common/cache/index.js';
import type { WantedLine } from '../../products/index.js';
import type { Standing } from '../line.schemas.js';

export interface StoredEntry {
  readonly standing: Standing;
  readonly lines: WantedLine[];
}

export const entryKey = (productId: number, userId: number): string => `${productId}:${userId}`;

/**
 * It names no table, since a draw would put a million rows through the binlog follower. Each step of
 * the line evicts instead. Drains and payments do not, so what they would change is not kept.
 */
export const storedEntries = defineCache<string, { readonly entry: StoredEntry | null }>({
  name: 'line-entry',
  ttl: ({ entry }) => (entry === null || entry.standing.state === 'offered' ? 0 : '5m'),
  localSize: 100_000,
  checksPerMinute: 1,
});
