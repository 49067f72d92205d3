import { Injectable } from '@nestjs/common';
import { type Duration, toMilliseconds } from '../lifecycle/index.js';
import type { Caller } from '../resilience/index.js';
import { addressOf, toId } from './address.js';
import { BufferRegistry } from './buffer-registry.js';
import type { WriteBuffer, WriteId } from './define-write-buffer.js';
import { EntryCodec } from './entry-codec.js';
import type { UnstoredWrite, WriteStatus } from './running-buffer.js';

/**
 * Returns whether the item's row is in MySQL. It must read the primary, not a replica or a cache.
 */
export type IsStored = () => Promise<boolean>;

/**
 * Appends to write buffers, and reports an item's status. If a server that the answer depends on is
 * unavailable, it throws `UnavailableError`.
 *
 * An item only moves forward: from Redis to a dead letter or a row, and from a dead letter to a
 * row. It is written to the next place before it is removed from the last. Look-ups check the
 * places in that order, so they cannot miss an item that is moving.
 */
@Injectable()
export class WriteBuffers {
  constructor(
    private readonly registry: BufferRegistry,
    private readonly codec: EntryCodec,
  ) {}

  /**
   * Accepts an item into Redis. It stores the item in MySQL at once instead if Redis is unavailable
   * or fails the durability check, or if it is called in a transaction. A repeat of an item that no
   * drain has read yet is merged with it. Rejects with a TypeError if the item would not survive
   * encoding unchanged.
   * @param caller On a `@HotPath()` route, lets a direct write be skipped if the caller has gone.
   */
  append<Item>(buffer: WriteBuffer<Item>, item: Item, caller?: Caller): Promise<WriteStatus> {
    // Not async, which would cost every call two more promises.
    try {
      return this.registry.of(buffer).append(this.codec.encode(buffer, item), caller);
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  /**
   * Waits until the item leaves Redis, the timeout passes or a shutdown begins. Call `statusOf`
   * afterwards to learn whether the item was stored.
   */
  async awaitDrain<Item>(buffer: WriteBuffer<Item>, item: Item, timeout: Duration): Promise<void> {
    const timeoutMs = toMilliseconds(timeout, 'The timeout of awaitDrain');
    await this.registry.of(buffer).awaitDrain(addressOf(buffer, item), timeoutMs);
  }

  /**
   * How long the oldest pending item has waited, or 0 if none is pending. So every item that was
   * accepted longer ago than this has left Redis.
   */
  async oldestAgeMs<Item>(buffer: WriteBuffer<Item>): Promise<number> {
    return this.registry.of(buffer).oldestAgeMs();
  }

  /**
   * Returns the status of the item with this owner and key, or `undefined` if none was accepted. It
   * always queries MySQL, because an item in Redis may also be stored already, and a status must
   * never go back from `stored` to `pending`.
   */
  async statusOf<Item>(
    buffer: WriteBuffer<Item>,
    item: Item,
    isStored: IsStored,
  ): Promise<WriteStatus | undefined> {
    const running = this.registry.of(buffer);
    const address = addressOf(buffer, item);
    const [pending] = await Promise.allSettled([running.isPending(address)]);
    const mayHaveFailed = pending.status === 'fulfilled' && !pending.value;
    const hasFailed = mayHaveFailed && (await running.hasFailed(address));
    if (await isStored()) return 'stored';
    if (pending.status === 'rejected') throw pending.reason;
    if (pending.value) return 'pending';
    return hasFailed ? 'failed' : undefined;
  }

  /** Whether the item is pending or stored. It can return true even if Redis or MySQL is down. */
  async has<Item>(buffer: WriteBuffer<Item>, item: Item, isStored: IsStored): Promise<boolean> {
    const running = this.registry.of(buffer);
    const [pending] = await Promise.allSettled([running.isPending(addressOf(buffer, item))]);
    if (pending.status === 'fulfilled') return pending.value || isStored();
    if (await isStored()) return true;
    throw pending.reason;
  }

  /**
   * Returns an owner's pending and failed items. To list all of the owner's items, query your table
   * after this call, and prefer the row where an item appears in both.
   */
  async unstoredOf<Item>(
    buffer: WriteBuffer<Item>,
    owner: WriteId,
  ): Promise<UnstoredWrite<Item>[]> {
    return this.registry.of(buffer).unstoredOf(toId(owner, buffer.name));
  }
}
