import type { AsyncMethod, MethodDecoratorFor } from '../../decorating/index.js';

/**
 * A reader must allow `null` for "not found", and not `undefined`, because `null` is what a `many`
 * reader caches for it and what the bloom filter returns.
 */
type Found<Value> = Promise<Value | null>;

/**
 * The trailing `unknown[]` makes the compiler refuse a method with a further parameter. That would
 * be part of the reader's key but not of the writer's, so evictions would miss its entries.
 */
type KeyedByArguments<Key, Value> =
  | ((key: Key, ...none: unknown[]) => Found<Value>)
  | ([Key] extends [readonly unknown[]]
      ? (...args: [...Key, ...unknown[]]) => Found<Value>
      : never);

export type ReadsOne<Key, Value> = MethodDecoratorFor<
  KeyedByArguments<Key, Value>,
  "Make this method async, taking only the cache's key and returning its value or null; or give { key }"
>;

export type ReadsMany<Key, Value> = MethodDecoratorFor<
  (keys: Key[], ...none: unknown[]) => Promise<ReadonlyMap<Key, Value | null | undefined>>,
  'Make this method async, taking one array of keys and returning a Map from key to value'
>;

export type ReadsByKey<Args extends unknown[], Value> = MethodDecoratorFor<
  (...args: [...Args, ...never[]]) => Found<Value>,
  "Make this method async, taking the parameters of { key } and returning the cache's value or null"
>;

/**
 * Checks `Parameters<Method>[0]` itself, because TypeScript lets a method with no parameters pass
 * for one that takes a key.
 */
export type EvictsFirstArgument<Key> = <Method extends AsyncMethod>(
  prototype: object,
  property: string | symbol,
  descriptor: TypedPropertyDescriptor<Method> &
    ([Parameters<Method>[0]] extends [Key]
      ? unknown
      : "Have this method take the cache's key first; or give { key }, { keys } or { all: true }"),
) => void;

export type EvictsByKey<Result, Args extends unknown[]> = MethodDecoratorFor<
  (...args: [...Args, ...never[]]) => Promise<Result>,
  'Make this method async, and have { key } or { keys } take its result and then its parameters'
>;

export type ListsKeys<Key> = MethodDecoratorFor<
  () => Promise<Iterable<Key>>,
  "Make this method async, with no parameters, returning a list of the cache's keys"
>;

/** A tuple in the union makes TypeScript infer `[id, language]` as a tuple, not as an array. */
export type KeyOf<Key> = NoInfer<Key> | [never];
