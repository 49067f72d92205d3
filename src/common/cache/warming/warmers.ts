import { Injectable } from '@nestjs/common';
import { assertOnSingleton } from '../../decorating/index.js';
import { chunks } from '../../lists/index.js';
import type { MethodUse } from '../decorators/cache-use.js';
import type { Eviction } from '../invalidation/eviction.js';

const KEYS_WARMED_AT_ONCE = 200;

type Warmer = (keys: unknown[]) => Promise<unknown>;

/** For each cache that has one, a reader that can be called with keys alone. */
@Injectable()
export class Warmers {
  private readonly byCache = new Map<string, Warmer>();

  /** Throws if a method needs a cache to be loaded, and no reader can do that. */
  findAmong(uses: readonly MethodUse[]): void {
    const { byCache } = this;
    for (const { cache, role, method } of uses) {
      const { invoke, isOnSingleton } = role === 'listsKeys' ? assertOnSingleton(method) : method;
      if (!isOnSingleton) continue;
      if (role === 'readsMany') byCache.set(cache.name, invoke);
      if (role === 'readsOne' && !byCache.has(cache.name)) {
        // An array may be one argument or a tuple of several. A wrong guess would cache a wrong
        // value, so such keys are skipped.
        byCache.set(cache.name, (keys) =>
          Promise.all(keys.filter((key) => !Array.isArray(key)).map((key) => invoke(key))),
        );
      }
    }
    for (const { cache, role, method } of uses) {
      if ((role !== 'writesThrough' && role !== 'listsKeys') || byCache.has(cache.name)) continue;
      throw new Error(
        `${role === 'listsKeys' ? '@WarmKeys' : 'writeThrough'} on ${method.name} has no way to ` +
          `load the cache "${cache.name}". Give that cache a @CachedRead method whose one argument ` +
          'is the key, or one with { many: true }, on a singleton provider.',
      );
    }
  }

  /** Reads these keys, which loads those that are not cached. */
  async warm(cache: string, keys: readonly unknown[]): Promise<void> {
    const warmer = this.byCache.get(cache);
    if (!warmer) return;
    for (const part of chunks(keys, KEYS_WARMED_AT_ONCE)) await warmer(part);
  }

  /** For `writeThrough`. A reload that fails leaves the entry to the next read. */
  async reload(evictions: readonly Eviction[]): Promise<void> {
    await Promise.allSettled(
      evictions.flatMap(({ cache, reload }) => (reload ? this.warm(cache, reload) : [])),
    );
  }
}
