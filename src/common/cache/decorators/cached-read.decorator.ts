import { type BoundMethod, type Invoke, wrapMethod } from '../../decorating/index.js';
import { CacheRegistry } from '../cache-registry.js';
import type { CacheDefinition } from '../define-cache.js';
import { keyId, keyOfArguments } from '../../encoding/index.js';
import type { Cache } from '../reading/cache.js';
import type { Source } from '../reading/flight.js';
import { declaring } from './cache-use.js';
import type { KeyOf, ReadsByKey, ReadsMany, ReadsOne } from './signatures.js';

type KeyFunction = (...args: unknown[]) => unknown;
type KeyOfCall = (args: unknown[]) => unknown;

/**
 * Answers from memory, then from Redis, and only then calls the method: once for the whole fleet.
 * Results are frozen, and `null` is cached as "not found". Inside a transaction it does nothing.
 *
 * @example
 * @CachedRead(articles)
 * async find(id: number): Promise<Article | null> { … }
 */
export function CachedRead<Key, Value>(cache: CacheDefinition<Key, Value>): ReadsOne<Key, Value>;
/**
 * Takes the entry's key from the arguments.
 *
 * @example
 * @CachedRead(articles, { key: (comment: Comment) => comment.articleId })
 * async articleOf(comment: Comment): Promise<Article | null> { … }
 */
export function CachedRead<Key, Value, Args extends unknown[]>(
  cache: CacheDefinition<Key, Value>,
  options: { readonly key: (...args: Args) => KeyOf<Key> },
): ReadsByKey<Args, Value>;
/**
 * Reads a list of keys from the same entries, and passes only the misses to the method.
 *
 * @example
 * @CachedRead(articles, { many: true })
 * @Batched()
 * async findMany(ids: number[]): Promise<Map<number, Article>> { … }
 */
export function CachedRead<Key, Value>(
  cache: CacheDefinition<Key, Value>,
  options: { readonly many: true },
): ReadsMany<Key, Value>;
export function CachedRead(
  cache: CacheDefinition,
  { many, key }: { readonly many?: true; readonly key?: KeyFunction } = {},
): unknown {
  if (many && key) throw new TypeError('@CachedRead takes { many } or { key }, not both.');
  return (prototype: object, property: string | symbol, descriptor: PropertyDescriptor) => {
    const declared = Reflect.getMetadata('design:paramtypes', prototype, property) as
      unknown[] | undefined;
    // `length` leaves out a rest parameter, with which any number of arguments may be meant.
    const hasFixedArity = declared && declared.length === (descriptor.value as Invoke)?.length;
    const arity = hasFixedArity ? declared.length : Infinity;
    const keyOf = (args: unknown[]) => (key ? key(...args) : keyOfArguments(args, arity));
    const wrap = wrapMethod({
      decorator: 'CachedRead',
      runtime: CacheRegistry,
      // Beneath this, it would do nothing.
      mustBeBelow: ['MayLag'],
      bind: (registry, method) =>
        many ? readMany(registry.of(cache), method) : readOne(registry.of(cache), method, keyOf),
    });
    const single = key || (declared?.length ?? 0) > 1 ? 'readsByKey' : 'readsOne';
    declaring({ cache, role: many ? 'readsMany' : single }, wrap)(prototype, property, descriptor);
  };
}

function readOne(cache: Cache, { invoke }: BoundMethod, keyOf: KeyOfCall): Invoke {
  const source: Source = async ([args]) => [await invoke(...(args as unknown[]))];
  const miss = async (id: string, args: unknown[]) =>
    (await cache.read(new Map([[id, args]]), source))[0];
  return (...args) => {
    const id = keyId(keyOf(args));
    return cache.peek(id)?.resolved() ?? miss(id, args);
  };
}

function readMany(cache: Cache, { name, invoke }: BoundMethod): Invoke {
  const source: Source = async (keys) => {
    const found = (await invoke([...keys])) as Partial<Map<unknown, unknown>> | undefined;
    if (typeof found?.get !== 'function') {
      throw new TypeError(`${name} reads many, so it must return a Map from key to value.`);
    }
    // By id, since a driver may give a BIGINT key back as a string.
    const byId = new Map<string, unknown>();
    found.forEach?.((value, key) => byId.set(keyId(key), value));
    return keys.map((key) => byId.get(keyId(key)) ?? null);
  };
  return async (keys) => {
    const ids = new Map((keys as unknown[]).map((key) => [key, keyId(key)]));
    const values = new Map<string, unknown>();
    const misses = new Map<string, unknown>();
    for (const [key, id] of ids) {
      const hit = cache.peek(id);
      if (hit) values.set(id, hit.get());
      else misses.set(id, key);
    }
    if (misses.size > 0) {
      const read = await cache.read(misses, source);
      [...misses.keys()].forEach((id, index) => values.set(id, read[index]));
    }
    const result = new Map<unknown, unknown>();
    for (const [key, id] of ids) {
      const value = values.get(id);
      if (value != null) result.set(key, value);
    }
    return result;
  };
}
