import type { OpenTransaction } from '../../transactions/index.js';
import type { Eviction } from '../invalidation/eviction.js';

const LATEST_RETRY_MS = 500;

/** An entry is also the retry of a failed eviction, so a long delay needs an earlier entry too. */
export function dueTimes(delayMs: number): number[] {
  return delayMs > LATEST_RETRY_MS ? [LATEST_RETRY_MS, delayMs] : [delayMs];
}

export interface OutboxPage {
  readonly evictions: readonly Eviction[];
  /** Removes those that were due when the page was read. Call it once they have been evicted. */
  removeDue(): Promise<void>;
}

/** Which evictions a sweep reads: those that are due, all of them, or all as if they were due. */
export type SweepScope = 'due' | 'all' | 'allAsDue';

/**
 * Evictions that outlive their writer, kept until some instance has carried them out. They are the
 * second delete, and the retry of a first delete that failed.
 */
export abstract class Outbox {
  /** False while the server that holds it is known to be down. */
  abstract get isReachable(): boolean;

  /**
   * Called before a write, with an eviction that covers all that it may change. The write must not
   * run if this rejects.
   */
  abstract expect(transaction: OpenTransaction, eviction: Eviction): Promise<void>;

  /** Stores evictions that are due after `delayMs`, in the caller's transaction if there is one. */
  abstract add(evictions: readonly Eviction[], delayMs: number): Promise<void>;

  /** Stores evictions that are due at once, apart from any transaction. */
  abstract retry(evictions: readonly Eviction[]): Promise<void>;

  abstract pages(scope: SweepScope): AsyncIterable<OutboxPage>;

  /** How many entries wait for a sweep. */
  abstract depthOf(cache: string): Promise<number>;
}
