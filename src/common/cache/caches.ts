import { Injectable } from '@nestjs/common';
import { CacheRegistry } from './cache-registry.js';
import type { CacheDefinition } from './define-cache.js';
import { keyId } from '../encoding/index.js';
import { Evictor } from './invalidation/evictor.js';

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
  ) {}

  /**
   * What `@CachedRead` would answer from memory: the frozen value, `null` for "not found", or
   * `undefined` if the method must be called. An answer counts as a hit.
   */
  peek<Key, Value>(cache: CacheDefinition<Key, Value>, key: Key): Value | null | undefined {
    return this.registry.of(cache).peek(keyId(key))?.get() as Value | null | undefined;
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
    return trim();
  }

  /** Evicts one key on every instance, or with no key the whole cache. False for an unknown name. */
  async evict(name: string, key?: string): Promise<boolean> {
    if (!this.registry.named(name)) return false;
    // Only a key that is not plain text is shown with a ~, and is then an entry's id already.
    const ids = key === undefined ? undefined : [key.startsWith('~') ? key : keyId(key)];
    return this.evictor.evictAfter(
      () => Promise.resolve(true),
      () => ({ cache: name, ids }),
    );
  }
}
