import { Injectable } from '@nestjs/common';
import { DecoratedMethods } from '../decorating/index.js';
import { CACHE_USES, type CacheUse, type MethodUse } from './decorators/cache-use.js';
import { type CacheDefinition, undecoratedCaches } from './define-cache.js';

/** The caches that the app is known to use when it starts. Ask from `onModuleInit` on. */
@Injectable()
export class DeclaredCaches {
  private found: readonly MethodUse[] | undefined;

  constructor(private readonly methods: DecoratedMethods) {}

  /** What each of the app's decorated methods does with a cache. */
  get uses(): readonly MethodUse[] {
    return (this.found ??= this.methods
      .findInAnyScope<CacheUse[]>(CACHE_USES)
      .flatMap((method) => method.metadata.map((use) => ({ ...use, method }))));
  }

  /** The other caches of this process, which can only be meant for `Caches.getOrLoad`. */
  get undecorated(): CacheDefinition[] {
    const names = new Set(this.uses.map(({ cache }) => cache.name));
    return [...undecoratedCaches.values()].filter(({ name }) => !names.has(name));
  }
}
