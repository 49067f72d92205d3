import type { AsyncMethod, MethodDecoratorFor } from '../../decorating/index.js';

/** Not `undefined`, since "not found" is `null` when a read of many or the bloom filter found it so. */
type Found<Value> = Promise<Value | null>;

/** `unknown[]` refuses a further parameter, which would be part of the key but not of an eviction's. */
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

/** Spelt out, since a method with no parameters would fit any shape that takes a key. */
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

/** The `[never]` has the compiler read `[id, language]` as a tuple. */
export type KeyOf<Key> = NoInfer<Key> | [never];
