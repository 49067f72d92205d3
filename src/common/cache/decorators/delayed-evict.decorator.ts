import { type AsyncMethodDecorator, wrapMethod } from '../../decorating/index.js';
import { isIterator } from '../../encoding/index.js';
import { type Duration, toMilliseconds } from '../../lifecycle/index.js';
import { DEFEATED_BY_A_TRANSACTION, TRANSACTIONAL_WITH_OPTIONS } from '../../transactions/index.js';
import type { CacheDefinition } from '../define-cache.js';
import { listOf } from '../dependencies/dependency.js';
import { WrittenRows } from '../dependencies/written-rows.js';
import { type Eviction, idsToEvict } from '../invalidation/eviction.js';
import { DEFAULT_DELAY_MS, Evictor } from '../invalidation/evictor.js';
import { evictionOfTags, Tag, TAGS } from '../tags/tags.js';
import { declaring } from './cache-use.js';
import type { EvictsByKey, EvictsFirstArgument, KeyOf } from './signatures.js';

export interface EvictOptions {
  /** When the second delete follows the first. Default: 500 ms. */
  readonly delay?: Duration;
  /** Reloads each entry after each delete. The cache needs a reader keyed by its argument. */
  readonly writeThrough?: boolean;
}

interface AnyOptions extends EvictOptions {
  readonly all?: true;
  readonly key?: (result: unknown, ...args: unknown[]) => unknown;
  readonly keys?: (result: unknown, ...args: unknown[]) => Iterable<unknown>;
}

interface TagOptions extends Pick<EvictOptions, 'delay'> {
  readonly tags: (result: unknown, ...args: unknown[]) => unknown;
}

const WRAPPING = {
  decorator: 'DelayedEvict',
  // `@Transactional({ … })` beneath `@DelayedEvict` would join the transaction that is open
  // already, and its options would be ignored.
  mustBeBelow: [...DEFEATED_BY_A_TRANSACTION, TRANSACTIONAL_WITH_OPTIONS],
};

/**
 * Runs the method in a transaction, joining the caller's if there is one, and evicts every entry
 * that depends on a row that the transaction has changed. Once the outermost transaction has
 * returned, no instance answers with an older value.
 *
 * @example
 * @DelayedEvict()
 * async rename(id: number, nickname: string): Promise<void> { … }
 */
export function DelayedEvict(): AsyncMethodDecorator;
/**
 * Evicts the entries that have these tags, in any cache.
 *
 * @example
 * @DelayedEvict({ tags: (_: void, site: string) => [`site:${site}`] })
 * async retheme(site: string): Promise<void> { … }
 */
export function DelayedEvict<Result, Args extends unknown[]>(
  options: Pick<EvictOptions, 'delay'> & {
    readonly tags: (result: Result, ...args: Args) => readonly (string | null)[];
  },
): EvictsByKey<Result, Args>;
/**
 * Takes the keys to evict from the method's result and arguments. A `key` of `null` evicts nothing.
 *
 * @example
 * @DelayedEvict(articles, { key: (created: Article) => created.id })
 * async create(title: string): Promise<Article> { … }
 */
export function DelayedEvict<Key, Value, Result, Args extends unknown[]>(
  cache: CacheDefinition<Key, Value>,
  options: EvictOptions &
    (
      | { readonly key: (result: Result, ...args: Args) => KeyOf<Key> | null }
      | { readonly keys: (result: Result, ...args: Args) => Iterable<KeyOf<Key>> }
    ),
): EvictsByKey<Result, Args>;
/**
 * Evicts the whole cache, in constant time.
 *
 * @example
 * @DelayedEvict(frontPages, { all: true })
 * async publish(id: number): Promise<void> { … }
 */
export function DelayedEvict<Key, Value>(
  cache: CacheDefinition<Key, Value>,
  options: Pick<EvictOptions, 'delay'> & { readonly all: true },
): AsyncMethodDecorator;
/**
 * Runs the method in a transaction, joining the caller's if there is one, and evicts its first
 * argument. Once the outermost transaction has returned, no instance answers with the older value.
 *
 * @example
 * @DelayedEvict(articles)
 * async rename(id: number, title: string): Promise<void> { … }
 */
export function DelayedEvict<Key, Value>(
  cache: CacheDefinition<Key, Value>,
  options?: EvictOptions,
): EvictsFirstArgument<Key>;
export function DelayedEvict(...args: [(CacheDefinition | TagOptions)?, AnyOptions?]): unknown {
  // An argument that is `undefined` is a cache whose import is circular, and must be refused.
  if (args.length === 0) return evictingWrittenRows();
  const [first, options] = args;
  const isForTags = typeof first === 'object' && first !== null && 'tags' in first;
  return isForTags ? evictingTags(first) : evictingKeys(first as CacheDefinition, options);
}

function evictingWrittenRows() {
  return wrapMethod({
    ...WRAPPING,
    runtime: WrittenRows,
    bind:
      (rows, { name, invoke }) =>
      (...args) =>
        rows.evictAfter(name, () => invoke(...args)),
  });
}

function evictingTags({ tags, delay = DEFAULT_DELAY_MS }: TagOptions) {
  if (typeof tags !== 'function') {
    throw new TypeError('tags of @DelayedEvict is a function from the result and the arguments.');
  }
  const delayMs = toMilliseconds(delay, 'delay of @DelayedEvict');
  return wrapMethod({
    ...WRAPPING,
    runtime: Evictor,
    bind:
      (evictor, { name, invoke }) =>
      (...args) =>
        evictor.evictAfter({
          run: () => invoke(...args),
          evictionOf: (result) =>
            evictionOfTags(
              listOf(tags(result, ...readable(name, args))).map((tag) => Tag.custom(tag)),
            ),
          atMost: { cache: TAGS },
          delayMs,
        }),
  });
}

function evictingKeys(cache: CacheDefinition, options: AnyOptions = {}) {
  if ('tags' in options) {
    throw new TypeError('Tags belong to no one cache: write @DelayedEvict({ tags }) by itself.');
  }
  const { all, key, keys, writeThrough, delay = DEFAULT_DELAY_MS } = options;
  const delayMs = toMilliseconds(delay, 'delay of @DelayedEvict');
  if ([all, key, keys].filter(Boolean).length > 1) {
    throw new TypeError('@DelayedEvict takes only one of { key }, { keys } and { all }.');
  }
  if (all && writeThrough) {
    throw new TypeError('@DelayedEvict cannot reload a whole cache: leave out { writeThrough }.');
  }

  function keysOf(method: string, result: unknown, args: unknown[]): unknown[] {
    if (!key && !keys) return [args[0]];
    const seen = readable(method, args);
    const list = keys ? [...keys(result, ...seen)] : [key!(result, ...seen)];
    if (!list.includes(undefined)) return key && list[0] === null ? [] : list;
    throw new TypeError(
      `${method} has undefined as a key to evict. TypeORM's remove() clears the entity's id, so ` +
        'use delete(), or return the id. To evict nothing, give null.',
    );
  }

  function evictionOf(method: string, result: unknown, args: unknown[]): Eviction {
    if (all) return { cache: cache.name };
    const list = keysOf(method, result, args);
    const ids = list.flatMap(idsToEvict);
    return { cache: cache.name, ids, reload: writeThrough ? list : undefined };
  }

  return declaring(
    { cache, role: writeThrough ? 'writesThrough' : 'evicts' },
    wrapMethod({
      ...WRAPPING,
      runtime: Evictor,
      bind:
        (evictor, { name, invoke }) =>
        (...args) => {
          const tenant = evictor.tenantOf(cache);
          return evictor.evictAfter({
            run: () => invoke(...args),
            evictionOf: (result) => ({ ...evictionOf(name, result, args), tenant }),
            atMost: key || keys ? { cache: cache.name, tenant } : undefined,
            delayMs,
          });
        },
    }),
  );
}

function readable(method: string, args: unknown[]): unknown[] {
  return args.map((arg) => (isIterator(arg) ? unreadable(method) : arg));
}

/**
 * What `key`, `keys` and `tags` get in place of an iterator argument. An iterator can be read only once,
 * and the method itself must be the one to read it.
 */
function unreadable(method: string): Iterable<never> {
  return {
    [Symbol.iterator]() {
      throw new TypeError(
        `The keys that ${method} evicts come from an iterator. Pass it an array.`,
      );
    },
  };
}
