import type { CacheDefinition } from '../define-cache.js';
import { Tag } from './tags.js';

/**
 * False only if no entry of the cache can have any of these tags among its own, whether or not the
 * entry is in memory. It must cover every kind of tag that `Stamps.create` gives an entry.
 */
export function mayCarryAny(cache: CacheDefinition, tags: readonly string[]): boolean {
  const prefixes = [
    Tag.key(cache.name, ''),
    ...cache.tables.flatMap((table) => [`row:${table}.`, Tag.change(table)]),
    ...(cache.customTagsOf ? ['tag:'] : []),
  ];
  return tags.some((tag) => prefixes.some((prefix) => tag.startsWith(prefix)));
}
