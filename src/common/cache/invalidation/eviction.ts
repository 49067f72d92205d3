import { chunks, groupBy } from '../../lists/index.js';

/** Bounds one outbox row and one log entry. */
const IDS_PER_RECORD = 1_000;

export interface Eviction {
  readonly cache: string;
  /** Left out for the whole cache. */
  readonly ids?: readonly string[];
  /** For `writeThrough`: the keys behind `ids`, to load again. */
  readonly reload?: readonly unknown[];
}

/** One eviction for each cache, with each id once. */
export function merge(evictions: readonly Eviction[]): Eviction[] {
  return [...groupBy(evictions, ({ cache }) => cache)].map(([cache, group]) =>
    group.some(({ ids }) => !ids)
      ? { cache }
      : { cache, ids: [...new Set(group.flatMap(({ ids = [] }) => ids))] },
  );
}

export function split(eviction: Eviction): Eviction[] {
  const { cache, ids, reload } = eviction;
  if (!ids) return [eviction];
  const reloads = reload && chunks(reload, IDS_PER_RECORD);
  return chunks(ids, IDS_PER_RECORD).map((part, index) => ({
    cache,
    ids: part,
    reload: reloads?.[index],
  }));
}
