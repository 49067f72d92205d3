import type { TransactionOptions } from '../database/index.js';
import { type Duration, toMilliseconds } from '../lifecycle/index.js';
import { BUFFER_TABLES } from './migrations/index.js';

const LONGEST_TIMEOUT_MS = 3_600_000;
const ISOLATIONS = ['READ UNCOMMITTED', 'READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE'];

/** An owner or key. As in a cache, `1`, `'1'` and `1n` are equal, and tuples compare by content. */
export type WriteId = string | number | bigint | boolean | object;

export interface WriteBufferOptions<Item> {
  /** Letters, digits and dashes. Drain the buffer before you rename it. */
  readonly name: string;
  /** Identifies an item among the items of its owner, like the table's unique key. */
  readonly key: (item: Item) => WriteId;
  /** Whom the item belongs to. `unstoredOf` lists items by owner. Default: the item's key. */
  readonly owner?: (item: Item) => WriteId;
  /** A drain runs once this many items wait. Default: 500. */
  readonly drainAt?: number;
  /** A drain runs once an item has waited this long. Default: 500 ms. */
  readonly drainAfter?: Duration;
  /** How long one call of the drain method may take. Default: 30 s. */
  readonly drainTimeout?: Duration;
  /**
   * The isolation level of the drain method's transaction. A transaction inside the method cannot
   * ask for a different one. Default: `READ COMMITTED`, or, if `append` is called inside a
   * transaction, that transaction's level.
   */
  readonly isolation?: TransactionOptions['isolation'];
  /** The most items that the drain method gets at once. Default: 5,000. */
  readonly maxBatch?: number;
  /** Once this many items wait, further ones are refused with a 503. Default: 1,000,000. */
  readonly maxBacklog?: number;
}

export interface WriteBuffer<Item> extends Required<
  Omit<WriteBufferOptions<Item>, 'drainAfter' | 'drainTimeout' | 'isolation'>
> {
  readonly isolation: TransactionOptions['isolation'];
  readonly drainAfterMs: number;
  readonly drainTimeoutMs: number;
}

/** An item, as the drain method gets it. */
export interface BufferedWrite<Item> {
  readonly item: Item;
  readonly acceptedAt: Date;
}

/**
 * Describes writes that are accepted into Redis and reach MySQL in batches. Give it a `@Drains`
 * method, and append to it through `WriteBuffers`.
 *
 * @example
 * const likes = defineWriteBuffer<Like>({
 *   name: 'likes',
 *   owner: (like) => like.userId,
 *   key: (like) => like.articleId,
 * });
 */
export function defineWriteBuffer<Item>(options: WriteBufferOptions<Item>): WriteBuffer<Item> {
  const { name, key, owner = key, drainAfter = '500ms', drainTimeout = '30s' } = options;
  const { drainAt = 500, maxBatch = 5_000, maxBacklog = 1_000_000, isolation } = options;
  if (!/^[\w-]{1,64}$/.test(name)) {
    throw new TypeError(
      `Name the write buffer "${name}" with up to 64 letters, digits and dashes.`,
    );
  }
  const counts = { drainAt, maxBatch, maxBacklog };
  for (const [option, count] of Object.entries(counts)) {
    if (!Number.isSafeInteger(count) || count < 1) {
      throw new RangeError(
        `${option} of write buffer "${name}" must be a whole number from 1, not ${count}.`,
      );
    }
  }
  const drainAfterMs = toMilliseconds(drainAfter, `drainAfter of write buffer "${name}"`);
  const timeoutName = `drainTimeout of write buffer "${name}"`;
  const drainTimeoutMs = toMilliseconds(drainTimeout, timeoutName);
  if (drainTimeoutMs < 1 || drainTimeoutMs > LONGEST_TIMEOUT_MS) {
    throw new RangeError(`${timeoutName} must lie between 1 ms and 1 hour.`);
  }
  if (isolation !== undefined && !ISOLATIONS.includes(isolation)) {
    throw new TypeError(
      `isolation of write buffer "${name}" must be one of ${ISOLATIONS.join(', ')}, not ${isolation}.`,
    );
  }
  BUFFER_TABLES.isUsed = true;
  return Object.freeze({ name, key, owner, isolation, drainAfterMs, drainTimeoutMs, ...counts });
}
