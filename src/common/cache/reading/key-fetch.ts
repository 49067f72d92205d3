import type { Origin } from '../../resilience/index.js';
import type { Span } from '../../tracing/index.js';
import type { CachedValue } from '../cached-value.js';
import type { LogPosition } from '../invalidation/invalidation-log.js';
import { Deferred } from '../support/deferred.js';
import type { Stamp } from '../tags/stamp.js';

/** One key that a call asks for. */
export interface Wanted {
  readonly keyId: string;
  readonly key: unknown;
  /** For a method that reads one value, returns its arguments. */
  readonly args?: () => unknown[];
}

/** Calls the loader for these keys, and returns a value for each, in order. */
export type LoadValues = (wanted: readonly Wanted[]) => Promise<readonly unknown[]>;

/** How to load what a call has missed, and for whom. */
export interface Source {
  readonly load: LoadValues;
  readonly origin: Origin;
  /** The caller's span, if it is in a trace. */
  readonly span?: Span;
}

/** Moments on `performance.now()`. */
export interface Lifetime {
  readonly refreshAt: number;
  readonly expiresAt: number;
}

export interface FetchResult {
  readonly value: CachedValue;
  /**
   * Whether the value is a fallback, so that a cache whose loader made this read must not keep its
   * own result either.
   */
  readonly fellBack: boolean;
  /**
   * Set only if L2 holds the value. L1 keeps nothing else, since only L2 can tell whether an
   * eviction overtook the load.
   */
  readonly lifetime?: Lifetime;
  /** The encoded value. Set whenever `lifetime` is. */
  readonly bytes?: Buffer;
  /** Set if the value has tags. */
  readonly stamp?: Stamp;
  /** Set if it should have tags, but they are not known. Nothing shows it to be valid any later. */
  readonly unstampedAt?: LogPosition;
}

/** The pending result for one key, which comes from L2 or from the loader. */
export class KeyFetch extends Deferred<FetchResult> {
  constructor(
    readonly id: string,
    readonly wanted: Wanted,
  ) {
    super();
  }
}
