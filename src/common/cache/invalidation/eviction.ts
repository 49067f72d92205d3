import { keyId, keyOfArguments } from '../../encoding/index.js';
import { chunks, groupBy } from '../../lists/index.js';
import { entryId } from '../entry-id.js';

/** Bounds one outbox row and one log entry. */
const IDS_PER_RECORD = 1_000;

export interface Eviction {
  readonly cache: string;
  /** The ids of keys. Left out for the whole cache. */
  readonly ids?: readonly string[];
  /**
   * The tenant whose entries are evicted, together with the entries that have no tenant. If it is
   * left out, every tenant's are: a writer with no tenant, such as a job or another program, may
   * have changed any tenant's row.
   */
  readonly tenant?: string;
  /** For `writeThrough`: the keys behind `ids`, to load again. */
  readonly reload?: readonly unknown[];
}

/**
 * The ids under which a key may be cached. A reader's arguments `(1)` and `(1, undefined)` have the
 * key `1`, so a writer that names them as a tuple evicts that key too.
 */
export function idsToEvict(key: unknown): string[] {
  const isShortened = Array.isArray(key) && (key.length < 2 || key.at(-1) === undefined);
  return isShortened ? [keyId(key), keyId(keyOfArguments(key))] : [keyId(key)];
}

/** One eviction for each cache and tenant, with each id once. */
export function merge(evictions: readonly Eviction[]): Eviction[] {
  const groups = groupBy(evictions, ({ cache, tenant }) => entryId(tenant, cache));
  return [...groups.values()].map((group) => {
    const { cache, tenant } = group[0]!;
    if (group.some(({ ids }) => !ids)) return { cache, tenant };
    return { cache, tenant, ids: [...new Set(group.flatMap(({ ids = [] }) => ids))] };
  });
}

export function split(eviction: Eviction): Eviction[] {
  const { ids, reload } = eviction;
  if (!ids) return [eviction];
  const reloads = reload && chunks(reload, IDS_PER_RECORD);
  return chunks(ids, IDS_PER_RECORD).map((part, index) => ({
    ...eviction,
    ids: part,
    reload: reloads?.[index],
  }));
}
