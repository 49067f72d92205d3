import type { CacheDefinition } from '../define-cache.js';

export const CACHE_USES = Symbol('Cache uses');

/** What a decorator does with a cache. Start-up checks these against each other. */
export interface CacheUse {
  readonly cache: CacheDefinition;
  readonly role: 'readsOne' | 'readsMany' | 'readsByKey' | 'evicts' | 'writesThrough' | 'listsKeys';
}

type Decorate = (prototype: object, property: string | symbol, method: PropertyDescriptor) => void;

/** Applies `decorate`, and adds `use` to the method's list. */
export function declaring(use: CacheUse, decorate?: Decorate): Decorate {
  return (prototype, property, descriptor) => {
    if (typeof (use.cache as CacheDefinition | undefined)?.ttlMs !== 'number') {
      throw new TypeError(
        `The cache decorator on ${prototype.constructor.name}.${String(property)} needs the result ` +
          'of defineCache(). If that is imported, look for a circular import.',
      );
    }
    decorate?.(prototype, property, descriptor);
    const method = descriptor.value as object;
    const beneath = (Reflect.getOwnMetadata(CACHE_USES, method) ?? []) as CacheUse[];
    Reflect.defineMetadata(CACHE_USES, [...beneath, use], method);
  };
}
