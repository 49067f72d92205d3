import type { Origin } from '../../resilience/index.js';
import type { CachedValue } from '../cached-value.js';
import { Deferred } from '../support/deferred.js';

/** Calls the loader for these inputs, and returns a value for each, in order. */
export type LoadValues = (inputs: readonly unknown[]) => Promise<readonly unknown[]>;

/** How to load what a call has missed, and for whom. */
export interface Source {
  readonly load: LoadValues;
  readonly origin: Origin;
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
}

/** The pending result for one key, which comes from L2 or from the loader. */
export class KeyFetch extends Deferred<FetchResult> {
  /** @param input What its source needs to load it: a call's arguments, or one key of many. */
  constructor(
    readonly id: string,
    readonly input: unknown,
  ) {
    super();
  }
}
