import { wrapMethod } from '../../decorating/index.js';
import { Caches } from '../caches.js';
import type { CacheDefinition } from '../define-cache.js';
import type { KeyOf, ReadsByKey, ReadsMany, ReadsOne } from './signatures.js';

export function CachedRead<Key, Value>(cache: CacheDefinition<Key, Value>): ReadsOne<Key, Value>;
export function CachedRead<Key, Value>(
  cache: CacheDefinition<Key, Value>,
  options: { readonly many: true },
): ReadsMany<Key, Value>;
export function CachedRead<Key, Value, Args extends unknown[]>(
  cache: CacheDefinition<Key, Value>,
  options: { readonly key: (...args: Args) => KeyOf<Key> },
): ReadsByKey<Args, Value>;
export function CachedRead(_cache: CacheDefinition, _options?: object): unknown {
  return wrapMethod({ decorator: 'CachedRead', runtime: Caches, bind: (_, { invoke }) => invoke });
}
