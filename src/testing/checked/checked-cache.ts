import { isDeepStrictEqual } from 'node:util';
import type { CacheMetrics } from '../../common/cache/cache-metrics.js';
import type { CachedValue } from '../../common/cache/cached-value.js';
import { entryId } from '../../common/cache/entry-id.js';
import type { CacheDefinition } from '../../common/cache/index.js';
import type { Cache, CacheServices } from '../../common/cache/reading/cache.js';
import {
  KeyFetch,
  type LoadValues,
  type Source,
  type Wanted,
} from '../../common/cache/reading/key-fetch.js';
import { Loader } from '../../common/cache/reading/loader.js';
import { isAnswer } from '../../common/cache/reading/stale-if-error.js';
import { type StampServices, Stamps } from '../../common/cache/tags/stamps.js';
import { ValueCodec } from '../../common/encoding/index.js';
import type { CountedTransactions } from './counted-transactions.js';
import { MemoryEntries } from './memory-entries.js';
import { loaderDiffers, loaderThrows } from './outdated-hit.js';

export interface CheckedCacheServices
  extends StampServices, Pick<CacheServices, 'fallbacks' | 'loads' | 'sharedWork'> {
  readonly transactions: CountedTransactions;
}

/** What `@CachedRead`, `Caches` and `Evictor` use of a cache. */
type UsedOfCache = Pick<
  Cache,
  'definition' | 'metrics' | 'tenant' | 'mustBypass' | 'peek' | 'bypass' | 'read' | 'readOne'
>;

type Values = Map<KeyFetch, CachedValue>;

/** Stands in for `Cache`. It keeps entries in memory, and compares every hit with its loader. */
export class CheckedCache implements UsedOfCache {
  readonly entries: MemoryEntries;
  private readonly loader: Loader;

  constructor(
    readonly definition: CacheDefinition,
    readonly metrics: CacheMetrics,
    private readonly services: CheckedCacheServices,
  ) {
    const codec = new ValueCodec({ subject: `A value of the cache "${definition.name}"` });
    const stamps = new Stamps(definition, services);
    this.loader = new Loader(definition, codec, stamps, services);
    this.entries = new MemoryEntries(definition, stamps);
  }

  get tenant(): string | undefined {
    return this.definition.isScoped ? this.services.sharedWork.tenant : undefined;
  }

  mustBypass(): boolean {
    return this.services.transactions.needsLatest;
  }

  /** Always a miss, so that the caller goes on to `read`, which is given the loader. */
  peek(): undefined {
    return undefined;
  }

  /** What `Caches.peek` returns. */
  unchecked(keyId: string): unknown {
    return this.mustBypass() ? undefined : this.entries.get(entryId(this.tenant, keyId))?.get();
  }

  bypass<T>(keyIds: readonly string[], call: () => Promise<T>): Promise<T> {
    const ids = keyIds.map((keyId) => entryId(this.tenant, keyId));
    return this.services.loads.ofEntries(this.definition.name, ids, call);
  }

  async read(
    tenant: string | undefined,
    wanted: readonly Wanted[],
    load: LoadValues,
  ): Promise<readonly unknown[]> {
    const source = { load, origin: this.services.sharedWork.originIn(tenant) };
    const fetches = wanted.map((one) => new KeyFetch(entryId(tenant, one.keyId), one));
    const values: Values = new Map();
    for (const fetch of fetches) {
      const value = this.entries.get(fetch.id);
      if (value) values.set(fetch, value);
    }
    if (values.size > 0) await this.check(values, source);
    const misses = fetches.filter((fetch) => !values.has(fetch));
    if (misses.length > 0) await this.fill(misses, source, values);
    return fetches.map((fetch) => values.get(fetch)!.get());
  }

  async readOne(tenant: string | undefined, wanted: Wanted, load: LoadValues): Promise<unknown> {
    const [value] = await this.read(tenant, [wanted], load);
    return value;
  }

  private async fill(misses: readonly KeyFetch[], source: Source, into: Values): Promise<void> {
    const fills = new Map(misses.map((fetch) => [fetch, this.entries.beginFill(fetch.id)]));
    for (const [fetch, loaded] of await this.loader.load(misses, source)) {
      if (loaded.fellBack) this.services.fallbacks.note();
      fills.get(fetch)!(loaded);
      into.set(fetch, loaded.value);
    }
  }

  /** An outdated entry stays, so that the next read fails too if the app catches this error. */
  private async check(hits: Values, source: Source): Promise<void> {
    const { definition } = this;
    const loaded = await this.loader.load([...hits.keys()], source).catch((error: unknown) => {
      // A loader that fails says nothing about an entry, but one that throws "not found" does.
      const keyIds = this.settledAmong(hits).map(([{ wanted }]) => wanted.keyId);
      if (isAnswer(error) && keyIds.length > 0) throw loaderThrows(definition, keyIds, error);
    });
    for (const [fetch, value] of this.settledAmong(hits)) {
      const latest = loaded?.get(fetch);
      if (!latest || latest.fellBack) continue;
      const [cached, fresh] = [value.get() ?? null, latest.value.get() ?? null];
      if (isDeepStrictEqual(cached, fresh)) continue;
      throw loaderDiffers(definition, fetch.wanted.keyId, cached, fresh);
    }
  }

  /** A read that overlaps a write may return the older value, so only the other hits are judged. */
  private settledAmong(hits: Values): [KeyFetch, CachedValue][] {
    if (this.services.transactions.isAnyRunning) return [];
    return [...hits].filter(([{ id }, value]) => this.entries.get(id) === value);
  }
}
