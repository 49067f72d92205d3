import { Injectable } from '@nestjs/common';
import { copyOf, keyId } from '../encoding/index.js';
import { CacheRegistry } from './cache-registry.js';
import type { CacheDefinition } from './define-cache.js';
import { parseEntryId } from './entry-id.js';
import { idsToEvict } from './invalidation/eviction.js';
import { Evictor } from './invalidation/evictor.js';
import { SharedStore } from './shared/shared-store.js';
import { evictionOfTags, Tag } from './tags/tags.js';
import { idsOfTypedKey } from './typed-key.js';

export interface HotKey {
  readonly cache: string;
  /** As text, in the form that `Caches.evict` takes. */
  readonly key: string;
  /** Recent reads on this instance. The count halves every minute. */
  readonly hits: number;
}

/** The app's caches, without decorators. */
@Injectable()
export class Caches {
  constructor(
    private readonly registry: CacheRegistry,
    private readonly evictor: Evictor,
    private readonly store: SharedStore,
  ) {}

  /**
   * Does what `@CachedRead` does, and shares its entries: `load` runs once for the whole fleet, in
   * no caller's async context, and its result must depend on nothing but the key.
   *
   * @example
   * const rate = await this.caches.getOrLoad(rates, currency, () => this.bank.rateOf(currency));
   */
  getOrLoad<Key, Value>(
    cache: CacheDefinition<Key, Value>,
    key: NoInfer<Key>,
    load: (key: Key) => Promise<NoInfer<Value>>,
  ): Promise<Value>;
  getOrLoad<Key, Value>(
    cache: CacheDefinition<Key, Value>,
    key: NoInfer<Key>,
    load: (key: Key) => Promise<NoInfer<Value> | null>,
  ): Promise<Value | null>;
  async getOrLoad(
    definition: CacheDefinition,
    key: unknown,
    load: (key: unknown) => Promise<unknown>,
  ): Promise<unknown> {
    const cache = this.registry.of(definition);
    const { tenant } = cache;
    const id = keyId(key);
    const hit = cache.peek(tenant, id);
    if (hit) return hit.get();
    if (cache.mustBypass(tenant)) return cache.bypass([id], () => load(key));
    // A copy, since the caller may change its key before the load begins.
    const wanted = { keyId: id, key: copyOf(key) };
    return cache.readOne(tenant, wanted, async () => [await load(wanted.key)]);
  }

  /**
   * Returns what `@CachedRead` would answer from memory: the frozen value, `null` for "not found",
   * or `undefined` if the method must be called. An answer counts as a hit.
   */
  peek<Key, Value>(cache: CacheDefinition<Key, Value>, key: Key): Value | null | undefined {
    const running = this.registry.of(cache);
    return running.peek(running.tenant, keyId(key))?.get() as Value | null | undefined;
  }

  names(): string[] {
    return this.registry
      .all()
      .map(({ definition }) => definition.name)
      .sort();
  }

  /** The keys that this instance reads most, over all caches. */
  hottest(limit: number): HotKey[] {
    let hottest: HotKey[] = [];
    let threshold = 0;
    const trim = () => (hottest = hottest.sort((a, b) => b.hits - a.hits).slice(0, limit));
    for (const { definition, local } of this.registry.all()) {
      for (const [key, { hits }] of local.entries()) {
        if (hits > threshold && hottest.push({ cache: definition.name, key, hits }) > 2 * limit) {
          threshold = trim().at(-1)?.hits ?? Infinity;
        }
      }
    }
    return trim().map((hot) => ({ ...hot, key: parseEntryId(hot.key).keyId }));
  }

  /**
   * Evicts the keys on every instance, as `@DelayedEvict` does: now, or inside a transaction once
   * that has committed. Call it after the write.
   *
   * @example
   * await this.caches.evict(articles, id);
   */
  evict<Key, Value>(cache: CacheDefinition<Key, Value>, ...keys: NoInfer<Key>[]): Promise<void>;
  /**
   * For operators: evicts one key, or with no key the whole cache. The key is text, as `hottest`
   * shows it or as JSON. False if there is no such cache, or if it had nothing under that key.
   */
  evict(name: string, key?: string): Promise<boolean>;
  async evict(cache: CacheDefinition | string, ...keys: unknown[]): Promise<boolean | void> {
    if (typeof cache === 'string') return this.evictByName(cache, keys[0] as string | undefined);
    const { tenant } = this.registry.of(cache);
    if (keys.length === 0) return;
    return this.evictor.evict({ cache: cache.name, ids: keys.flatMap(idsToEvict), tenant });
  }

  /**
   * Evicts every entry that has one of these tags, in any cache and for every tenant. Like `evict`,
   * it waits for the commit of the transaction that it is in.
   */
  async evictTags(...tags: string[]): Promise<void> {
    if (tags.length > 0)
      await this.evictor.evict(evictionOfTags(tags.map((tag) => Tag.custom(tag))));
  }

  private async evictByName(name: string, key: string | undefined): Promise<boolean> {
    const cache = this.registry.named(name);
    if (!cache) return false;
    const ids = key === undefined ? undefined : idsOfTypedKey(key);
    const eviction = { cache: name, ids, tenant: cache.tenant };
    // If Redis is unavailable, assume that the key was cached. The outbox evicts it later.
    const wasCached = !ids || (await this.store.holdsAny(eviction).catch(() => true));
    await this.evictor.evict(eviction);
    return wasCached;
  }
}
