// A tag is text that entries carry. Evicting it evicts all of them, in every cache.
import { foldText, keyId } from '../../encoding/index.js';
import type { Eviction } from '../invalidation/eviction.js';

/** In place of a cache's name, for an eviction whose ids are tags. With no ids it evicts all tags. */
export const TAGS = '#tags';

/** Each kind of tag has a prefix of its own, so that a user's text cannot be taken for another kind. */
export const Tag = {
  /** No entry has it. Its eviction tells every instance to read the schema again. */
  schema: 'schema',
  /** One of the user's own. */
  custom(text: unknown): string {
    if (typeof text === 'string') return `tag:${keyId(text)}`;
    const advice = Array.isArray(text) ? ' Pass a list as several arguments: ...tags.' : '';
    throw new TypeError(`A tag is a string, not ${text === null ? 'null' : typeof text}.${advice}`);
  },
  /** Every spelling of a cache's key that MySQL may hold equal. */
  key: (cache: string, id: string) => `key:${cache}=${foldId(id)}`,
  /** Every entry that has a `key` tag because of the cache's `table.key` function. */
  allKeys: (cache: string) => `keys:${cache}`,
  /** The rows in which a column has this value. */
  row: (table: string, column: string, value: string) =>
    `row:${table}.${column}=`.toLowerCase() + keyId(value),
  /** Every `row` tag of a column. */
  allRows: (table: string, column: string) => `rows:${table}.${column}`.toLowerCase(),
  /** Evicted when any row of the table changes. */
  change: (table: string) => `change:${table.toLowerCase()}`,
  /** Evicted when any row of the table is deleted. */
  deletion: (table: string) => `delete:${table.toLowerCase()}`,
  /** Evicted when the table has changed, and it is not known in which rows. */
  table: (table: string) => `table:${table.toLowerCase()}`,
  /** Evicted when this app has written to the table, and the binlog has not shown that in time. */
  unconfirmedWrite: (table: string) => `write:${table.toLowerCase()}`,
};

/** An id that begins with `~#` is a hash, in which case matters. */
export function foldId(id: string): string {
  return id.startsWith('~#') ? id : foldText(id);
}

export function evictionOfTags(tags: Iterable<string>): Eviction {
  return { cache: TAGS, ids: [...tags] };
}

/** The tags that an eviction evicts, which for keys are their other spellings. `undefined` is all. */
export function tagsEvictedBy({ cache, ids }: Eviction): readonly string[] | undefined {
  if (cache === TAGS) return ids;
  return ids?.map((id) => Tag.key(cache, id)) ?? [];
}
