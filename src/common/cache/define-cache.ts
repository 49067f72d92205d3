import { type Duration, toMilliseconds } from '../lifecycle/index.js';
import { loadTimeoutOf } from '../resilience/index.js';
import { CACHE_TABLES } from './mysql/migrations/index.js';

/** A row from the binlog, by column name, with a large BIGINT as a string. */
export type TableRow = Readonly<Record<string, unknown>>;

export interface CacheTable<Key> {
  readonly name: string;
  /**
   * The column that holds the key, or a function from a changed row to the keys that it affects.
   * An array is always a list of keys, so a tuple goes inside one.
   */
  readonly key:
    | string
    | ((row: TableRow) => Exclude<Key, readonly unknown[]> | readonly Key[] | null | undefined);
  /** Answers "not found" from memory for ids that no row has. `key` must name an integer column. */
  readonly bloom?: boolean;
  /** Drops the whole cache when a row is deleted, for entries that the row cannot name. */
  readonly dropOnDelete?: boolean;
}

export interface CacheOptions<Key, Value = unknown> {
  /** Unique in the app: letters, digits, `.`, `_` and `-`. */
  readonly name: string;
  /**
   * How long an entry lasts, plus up to a sixth at random. Default: 30 min. A function gives each
   * value an exact time of its own, such as a token's, and a value with none left is not kept.
   */
  readonly ttl?: Duration | ((value: NonNullable<Value>) => Duration);
  /**
   * How long after it has expired an entry is served if its loader fails. One that was evicted
   * never is. Default: an hour, but only while the database is unavailable.
   */
  readonly staleIfError?: Duration;
  /** Past this age an entry is served while one caller in the fleet reloads it. Default: never. */
  readonly refreshAfter?: Duration;
  /** How long "not found" is kept, and never longer than `ttl`. Default: 2 min. */
  readonly notFoundTtl?: Duration;
  /** How long an instance keeps an entry before it asks Redis again. Default: 10 min. */
  readonly localTtl?: Duration;
  /** Entries that each instance keeps in memory. Default: 10,000. */
  readonly localSize?: number;
  /** How long other callers wait for a load that is still running. Default: 30 s. */
  readonly loadTimeout?: Duration;
  /** `false` for rows that every tenant shares: the module's `scope` then does not apply. */
  readonly scoped?: boolean;
  /** The table behind the cache, so that other programs' writes to it evict too. */
  readonly table?: CacheTable<Key>;
}

const NAME = /^[\w.-]{1,64}$/;
/** Keeps entries that were loaded together from expiring together. */
const JITTER = 1 / 6;
const LONGEST_TTL_MS = 10 * 365 * 24 * 60 * 60 * 1000;

/** A cache's name, types and settings. It holds no entries: each app keeps its own. */
export class CacheDefinition<Key = unknown, Value = unknown> {
  /**
   * Exists only in the types, to carry `Key` and `Value`. Declaration files would drop them if it
   * were private.
   */
  declare readonly types?: { key: Key; value: Value };
  readonly name: string;
  /** `undefined` if the option was left out. */
  readonly staleIfErrorMs: number | undefined;
  readonly refreshAfterMs: number;
  readonly notFoundTtlMs: number;
  readonly localTtlMs: number;
  readonly localSize: number;
  readonly loadTimeoutMs: number;
  readonly isScoped: boolean;
  readonly table: CacheTable<unknown> | undefined;
  /** How long a value that was found lasts from now. 0 if it is not to be kept. */
  readonly ttlMsOf: (value: unknown) => number;

  constructor(options: CacheOptions<Key, Value>) {
    const { name, ttl = '30m', notFoundTtl = '2m', localTtl = '10m', localSize = 10_000 } = options;
    const { refreshAfter, staleIfError, table } = options;
    if (typeof name !== 'string' || !NAME.test(name)) {
      throw new TypeError(
        `A cache's name is 1 to 64 letters, digits, dots, dashes or underscores, not "${name}".`,
      );
    }
    const subject = (option: string) => `${option} of the cache "${name}"`;
    const milliseconds = (duration: Duration, option: string) => {
      const result = toMilliseconds(duration, subject(option));
      if (result === 0) throw new RangeError(`${subject(option)} must be more than 0.`);
      return result;
    };
    this.name = name;
    const fixedTtlMs = typeof ttl === 'function' ? Infinity : milliseconds(ttl, 'ttl');
    this.ttlMsOf =
      typeof ttl === 'function'
        ? (value) => timeLeft(ttl(value as NonNullable<Value>), subject('The result of ttl'))
        : () => Math.floor(fixedTtlMs * (1 + Math.random() * JITTER));
    this.staleIfErrorMs =
      staleIfError === undefined
        ? undefined
        : toMilliseconds(staleIfError, subject('staleIfError'));
    this.notFoundTtlMs = Math.min(fixedTtlMs, milliseconds(notFoundTtl, 'notFoundTtl'));
    this.localTtlMs = milliseconds(localTtl, 'localTtl');
    this.refreshAfterMs =
      refreshAfter === undefined ? Infinity : milliseconds(refreshAfter, 'refreshAfter');
    this.localSize = localSize;
    this.loadTimeoutMs = loadTimeoutOf(options.loadTimeout, subject('loadTimeout'));
    this.isScoped = options.scoped ?? true;
    this.table = table;

    if (refreshAfter !== undefined && this.refreshAfterMs >= fixedTtlMs) {
      throw new RangeError(`${subject('refreshAfter')} must be shorter than its ttl.`);
    }
    if (!Number.isInteger(localSize) || localSize < 1) {
      throw new RangeError(`${subject('localSize')} must be a whole number from 1.`);
    }
    if (table?.bloom && typeof table.key !== 'string') {
      throw new TypeError(`${subject('table.key')} must name a column, since bloom is on.`);
    }
  }
}

/**
 * The caches that this process has defined and that no decorator names, by name. Nothing shows
 * which provider passes one to `Caches.getOrLoad`, so each app takes them all for its own.
 */
export const undecoratedCaches = new Map<string, CacheDefinition>();

/**
 * A `ttl` function may subtract two times, so a negative result means "expired already". The result
 * is capped, since Redis refuses an expiry that is too far off.
 */
function timeLeft(ttl: Duration, option: string): number {
  if (typeof ttl === 'number' && ttl < 0) return 0;
  return Math.min(toMilliseconds(ttl, option), LONGEST_TTL_MS);
}

export function assertDefinition(cache: unknown, user: string): void {
  if (cache instanceof CacheDefinition) return;
  throw new TypeError(
    `${user} needs the result of defineCache(). If that is imported, look for a circular import.`,
  );
}

/**
 * Declares a cache, for its readers and writers to share. Call it once, at the top of a
 * file. A method with several parameters has their tuple as its key, and one with none has `void`.
 *
 * @example
 * const articles = defineCache<number, Article>({
 *   name: 'article',
 *   ttl: '30m',
 *   table: { name: 'articles', key: 'id', bloom: true },
 * });
 */
export function defineCache<Key, Value>(
  options: CacheOptions<Key, Value>,
): CacheDefinition<Key, Value> {
  const definition = new CacheDefinition(options);
  CACHE_TABLES.isUsed = true;
  undecoratedCaches.set(definition.name, definition);
  return definition;
}
