import type { Origin } from '../../resilience/index.js';
import type { CachedValue } from '../cached-value.js';
import { Deferred } from '../support/deferred.js';

/** Calls a decorated method for these inputs, and gives a value for each, in order. */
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
  /** Whether it is a stand-in, which no cache further out may keep either. */
  readonly fellBack: boolean;
  /** There only if Redis holds the value, which is what lets L1 keep it. */
  readonly lifetime?: Lifetime;
}

/** One key on its way from L2 or the method. */
export class KeyFetch extends Deferred<FetchResult> {
  /** @param input What its source needs to load it: a call's arguments, or one key of many. */
  constructor(
    readonly id: string,
    readonly input: unknown,
  ) {
    super();
  }
}
