import { type Duration, toMilliseconds } from '../lifecycle/index.js';
import type { Caller } from '../resilience/index.js';

export interface BatchOptions<Item, Value> {
  /** Items in one batch. Default: 200. */
  readonly maxSize?: number;
  /** Batches in flight at once, in each partition. Default: 4. */
  readonly concurrency?: number;
  /** Keeps items with different results in different batches, such as writes by shard. */
  readonly partition?: (item: Item) => unknown;
  /**
   * Returns the request that a call is made for, from its first item. A call whose caller has
   * disconnected or timed out is not sent. Default: the current request, unless its route is a
   * `@HotPath()`.
   */
  readonly caller?: (item: Item) => Caller | undefined;
  /** How often a failed batch is sent again. Default: 0. */
  readonly retries?: number;
  /** Stands in for each item of a batch that failed. Its values are never cached. */
  readonly fallback?: (item: Item, error: unknown) => Value | undefined;
  /** Once this many items wait, further calls are refused. Default: 20,000. */
  readonly maxWaiting?: number;
  /**
   * How long a call may wait for its first item to be sent before it is refused. It is refused at
   * once if the queue's pace shows that it would wait longer. Default: 3 s.
   */
  readonly maxWait?: Duration;
}

export type BatchLimits = ReturnType<typeof batchLimits>;

export function batchLimits(
  options: Omit<BatchOptions<never, never>, 'partition' | 'caller' | 'fallback'>,
) {
  const { maxSize = 200, concurrency = 4, maxWaiting = 20_000, retries = 0 } = options;
  const counts = { maxSize, concurrency, maxWaiting, retries };
  for (const [name, count] of Object.entries(counts)) {
    const least = name === 'retries' ? 0 : 1;
    if (!Number.isInteger(count) || count < least) {
      throw new RangeError(
        `${name} of @Batched must be a whole number from ${least}, not ${count}.`,
      );
    }
  }
  return { ...counts, maxWaitMs: toMilliseconds(options.maxWait ?? '3s', 'maxWait of @Batched') };
}
