import { Database } from '../../database/index.js';
import { type AsyncMethodDecorator, wrapMethod } from '../../decorating/index.js';
import type { Duration } from '../../lifecycle/index.js';
import type { CacheDefinition } from '../define-cache.js';
import type { EvictsByKey, EvictsFirstArgument, KeyOf } from './signatures.js';

export interface EvictOptions {
  /** When the second delete follows the first. Default: 500 ms. */
  readonly delay?: Duration;
  /** Reloads each entry after each delete. The cache needs a reader keyed by its argument. */
  readonly writeThrough?: boolean;
}

export function DelayedEvict<Key, Value>(
  cache: CacheDefinition<Key, Value>,
  options: Pick<EvictOptions, 'delay'> & { readonly all: true },
): AsyncMethodDecorator;
export function DelayedEvict<Key, Value, Result, Args extends unknown[]>(
  cache: CacheDefinition<Key, Value>,
  options: EvictOptions & {
    readonly key: (result: Result, ...args: Args) => KeyOf<Key> | null | undefined;
  },
): EvictsByKey<Result, Args>;
export function DelayedEvict<Key, Value, Result, Args extends unknown[]>(
  cache: CacheDefinition<Key, Value>,
  options: EvictOptions & {
    readonly keys: (result: Result, ...args: Args) => Iterable<KeyOf<Key>>;
  },
): EvictsByKey<Result, Args>;
export function DelayedEvict<Key, Value>(
  cache: CacheDefinition<Key, Value>,
  options?: EvictOptions,
): EvictsFirstArgument<Key>;
export function DelayedEvict(_cache: CacheDefinition, _options?: object): unknown {
  return wrapMethod({
    decorator: 'DelayedEvict',
    runtime: Database,
    bind:
      (database, { invoke }) =>
      (...args) =>
        database.transaction(() => invoke(...args)),
  });
}
