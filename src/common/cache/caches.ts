import { Injectable } from '@nestjs/common';
import { CacheRegistry } from './cache-registry.js';
import type { CacheDefinition } from './define-cache.js';
import { keyId } from '../encoding/index.js';
import { parseEntryId } from './entry-id.js';
import { Evictor } from './invalidation/evictor.js';
import { SharedStore } from './shared/shared-store.js';
import { idsOfTypedKey } from './typed-key.js';

export interface HotKey {
  readonly cache: string;
  /** As text, in the form that `Caches.evict` takes. */
  readonly key: string;
  /** Recent reads on this instance. The count halves every minute. */
  readonly hits: number;
}

/** The app's caches, for the hottest routes and for operators. */
@Injectable()
export class Caches {
  constructor(
    private readonly registry: CacheRegistry,
    private readonly evictor: Evictor,
    private readonly store: SharedStore,
  ) {}

  /**
   * What `@CachedRead` would answer from memory: the frozen value, `null` for "not found", or
   * `undefined` if the method must be called. An answer counts as a hit.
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
   * Evicts a key on every instance, or with no key the whole cache. The key is text, as `hottest`
   * shows it or as JSON. False if there is no such cache, or if it had nothing under that key.
   */
  async evict(name: string, key?: string): Promise<boolean> {
    const cache = this.registry.named(name);
    if (!cache) return false;
    const ids = key === undefined ? undefined : idsOfTypedKey(key);
    const eviction = { cache: name, ids, tenant: cache.tenant };
    // While Redis is away nobody can say, and the outbox evicts whatever is there.
    const wasCached = !ids || (await this.store.holdsAny(eviction).catch(() => true));
    await this.evictor.evict(eviction);
    return wasCached;
  }
}
