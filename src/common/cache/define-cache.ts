import { hash } from 'node:crypto';
import { type Duration, toMilliseconds } from '../lifecycle/index.js';
import { loadTimeoutOf } from '../resilience/index.js';
import {
  type CacheTable,
  commonTagOf,
  dependenciesOf,
  type Dependency,
  type DependsOn,
} from './dependencies/dependency.js';
import { CACHE_TABLES } from './mysql/migrations/index.js';
import { Tag } from './tags/tags.js';

export interface CacheOptions<Key, Value = unknown> {
  /** Unique in the app: letters, digits, `.`, `_` and `-`. */
  readonly name: string;
  /**
   * The rows that an entry is made of, so that any write to them evicts it. It must name every
   * table that the loader reads.
   */
  readonly dependsOn?: DependsOn<Key, Value>;
  /** Tags of your own for an entry, for what is not a row. `Caches.evictTags` evicts them. */
  readonly tags?: (value: Value | null, key: Key) => readonly (string | null | undefined)[];
  /** How often each instance runs the loader again for a hit, to find stale entries. Default: 0. */
  readonly checksPerMinute?: number;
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
  /**
   * Has each instance keep this many entries in memory, in encoded form, and only the `localSize`
   * most read as objects too. The others are decoded when they are read. Default: none are packed.
   */
  readonly packedSize?: number;
  /** How long other callers wait for a load that is still running. Default: 30 s. */
  readonly loadTimeout?: Duration;
  /** `false` for rows that every tenant shares: the module's `scope` then does not apply. */
  readonly scoped?: boolean;
  /** The short form of `dependsOn` for entries that come from one table, by their key. */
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
  readonly packedSize: number | undefined;
  readonly loadTimeoutMs: number;
  readonly isScoped: boolean;
  readonly checksPerMinute: number;
  readonly dependencies: readonly Dependency[];
  /** The tables that it depends on, in lower case. */
  readonly tables: readonly string[];
  /** Whether it has `dependsOn`, and so claims that its loaders read no other table. */
  readonly declaresAllReads: boolean;
  readonly customTagsOf: ((value: unknown, key: unknown) => unknown) | undefined;
  /** The tags that every entry has. */
  readonly commonTags: readonly string[];
  /** Changes when its dependencies or their functions do. It is empty if entries have no tags. */
  readonly declared: string;
  readonly bloom: { readonly table: string; readonly column: string } | undefined;
  /** How long a value that was found lasts from now. 0 if it is not to be kept. */
  readonly ttlMsOf: (value: unknown) => number;
  /** `ttl` with nothing added at random, or `Infinity` if it is a function. */
  readonly fixedTtlMs: number;

  constructor(options: CacheOptions<Key, Value>) {
    const { name, ttl = '30m', notFoundTtl = '2m', localTtl = '10m', localSize = 10_000 } = options;
    const { refreshAfter, staleIfError, checksPerMinute = 0, packedSize } = options;
    const { dependsOn, tags, table } = options as CacheOptions<unknown, unknown>;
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
    this.fixedTtlMs = fixedTtlMs;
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
    this.packedSize = packedSize;
    this.loadTimeoutMs = loadTimeoutOf(options.loadTimeout, subject('loadTimeout'));
    this.isScoped = options.scoped ?? true;
    this.checksPerMinute = checksPerMinute;
    this.dependencies = dependenciesOf(name, dependsOn, table);
    this.tables = [...new Set(this.dependencies.map((one) => one.table.toLowerCase()))];
    this.declaresAllReads = dependsOn !== undefined;
    this.customTagsOf = tags;
    this.commonTags = [
      ...new Set(this.dependencies.map(commonTagOf)),
      ...this.tables.map((one) => Tag.table(one)),
      ...(dependsOn ? this.tables.map((one) => Tag.unconfirmedWrite(one)) : []),
    ];
    const declared = [
      ...this.commonTags.toSorted(),
      ...sourcesOf([...Object.values(dependsOn ?? {}), tags, table?.key]),
    ].join();
    this.declared = declared && hash('sha256', declared, 'base64url').slice(0, 8);
    const isBloomed = table?.bloom && typeof table.key === 'string';
    this.bloom = isBloomed ? { table: table.name, column: table.key } : undefined;

    if (refreshAfter !== undefined && this.refreshAfterMs >= fixedTtlMs) {
      throw new RangeError(`${subject('refreshAfter')} must be shorter than its ttl.`);
    }
    if (!Number.isInteger(localSize) || localSize < 1) {
      throw new RangeError(`${subject('localSize')} must be a whole number from 1.`);
    }
    if (packedSize !== undefined && !(Number.isInteger(packedSize) && packedSize > localSize)) {
      throw new RangeError(`${subject('packedSize')} must be a whole number above its localSize.`);
    }
    if (!(checksPerMinute === 0 || (checksPerMinute >= 0.001 && checksPerMinute <= 60_000))) {
      throw new RangeError(`${subject('checksPerMinute')} must be 0, or from 0.001 to 60,000.`);
    }
    if (dependsOn && Object.keys(dependsOn).length === 0) {
      throw new TypeError(`${subject('dependsOn')} must name a table, or be left out.`);
    }
    if (tags !== undefined && typeof tags !== 'function') {
      throw new TypeError(`${subject('tags')} must be a function from a value to its tags.`);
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

/** Entries that a wrong function has tagged must not outlive the deploy that corrects it. */
function sourcesOf(options: readonly unknown[]): string[] {
  const functions = options.filter((one) => typeof one === 'function');
  return functions.map((one) => one.toString().replace(/\s/g, ''));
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
 *   dependsOn: {
 *     'articles.id': (_article, id) => id,
 *     'users.id': (article) => article?.author.id,
 *   },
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
