import type { CacheDefinition } from '../define-cache.js';
import { declaring } from './cache-use.js';
import type { ListsKeys } from './signatures.js';

/**
 * Marks a method that lists keys to read at start-up. The cache needs a reader keyed by its argument.
 *
 * @example
 * @WarmKeys(articles)
 * async featuredIds(): Promise<number[]> { … }
 */
export function WarmKeys<Key, Value>(cache: CacheDefinition<Key, Value>): ListsKeys<Key> {
  return declaring({ cache, role: 'listsKeys' });
}
