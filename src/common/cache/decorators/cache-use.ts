import type { DecoratedMethod } from '../../decorating/index.js';
import { assertDefinition, type CacheDefinition, undecoratedCaches } from '../define-cache.js';

export const CACHE_USES = Symbol('Cache uses');

/** What a decorator does with a cache. Start-up checks these against each other. */
export interface CacheUse {
  readonly cache: CacheDefinition;
  readonly role: 'readsOne' | 'readsMany' | 'readsByKey' | 'evicts' | 'writesThrough' | 'listsKeys';
}

export interface MethodUse extends CacheUse {
  readonly method: DecoratedMethod<unknown>;
}

type Decorate = (prototype: object, property: string | symbol, method: PropertyDescriptor) => void;

/** Returns a decorator that applies `decorate`, and records `use` in the method's metadata. */
export function declaring(use: CacheUse, decorate?: Decorate): Decorate {
  return (prototype, property, descriptor) => {
    const { cache } = use;
    assertDefinition(
      cache,
      `The cache decorator on ${prototype.constructor.name}.${String(property)}`,
    );
    if (undecoratedCaches.get(cache.name) === cache) undecoratedCaches.delete(cache.name);
    decorate?.(prototype, property, descriptor);
    const method = descriptor.value as object;
    const beneath = (Reflect.getOwnMetadata(CACHE_USES, method) ?? []) as CacheUse[];
    Reflect.defineMetadata(CACHE_USES, [...beneath, use], method);
  };
}
