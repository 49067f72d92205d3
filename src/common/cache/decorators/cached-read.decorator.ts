import {
  assertOnlyList,
  type BoundMethod,
  type Invoke,
  parametersOf,
  wrapMethod,
} from '../../decorating/index.js';
import { copyOf, keyId } from '../../encoding/index.js';
import { CacheRegistry } from '../cache-registry.js';
import type { CacheDefinition } from '../define-cache.js';
import type { Cache } from '../reading/cache.js';
import type { LoadValues, Wanted } from '../reading/key-fetch.js';
import { declaring } from './cache-use.js';
import { byArguments, byFunction, type KeyFunction, type Keying } from './keying.js';
import type { KeyOf, ReadsByKey, ReadsMany, ReadsOne } from './signatures.js';
import { valuesOfKeys } from './values-of-keys.js';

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
    const name = `${prototype.constructor.name}.${String(property)}`;
    const parameters = parametersOf(prototype, property, descriptor);
    const keying = key ? byFunction(name, key) : many ? undefined : byArguments(name, parameters);
    const wrap = wrapMethod({
      decorator: 'CachedRead',
      runtime: CacheRegistry,
      // `@MayLag` beneath `@CachedRead` would do nothing, since loaders never read from a replica.
      mustBeBelow: ['MayLag'],
      bind: (registry, method) =>
        keying
          ? readOne(registry.of(cache), method, keying)
          : readMany(registry.of(cache), method, parameters.arity),
    });
    const single = key || parameters.declared > 1 ? 'readsByKey' : 'readsOne';
    declaring({ cache, role: many ? 'readsMany' : single }, wrap)(prototype, property, descriptor);
  };
}

function readOne(cache: Cache, { invoke }: BoundMethod, keying: Keying): Invoke {
  const load: LoadValues = async ([wanted]) => [await invoke(...wanted!.args!())];
  return (...args) => {
    const { tenant } = cache;
    const id = keying.idOf(args);
    const hit = cache.peek(tenant, id);
    if (hit) return hit.resolved();
    if (cache.mustBypass(tenant)) return cache.bypass([id], () => invoke(...args));
    return cache.readOne(tenant, keying.hold(args, id), load);
  };
}

function readMany(cache: Cache, { name, invoke }: BoundMethod, arity: number): Invoke {
  const load: LoadValues = (wanted) =>
    valuesOfKeys(
      name,
      invoke,
      wanted.map(({ key }) => key),
    );
  return async (...args) => {
    assertOnlyList(name, args, arity);
    const { tenant } = cache;
    const ids = new Map((args[0] as unknown[]).map((key) => [key, keyId(key)]));
    const values = new Map<string, unknown>();
    const misses = new Map<string, Wanted>();
    for (const [key, id] of ids) {
      const hit = cache.peek(tenant, id);
      if (hit) values.set(id, hit.get());
      else misses.set(id, { keyId: id, key: copyOf(key) });
    }
    if (misses.size > 0) {
      const read = await (cache.mustBypass(tenant)
        ? cache.bypass([...misses.keys()], () => load([...misses.values()]))
        : cache.read(tenant, [...misses.values()], load));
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
