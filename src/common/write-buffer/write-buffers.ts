import { Injectable } from '@nestjs/common';
import { type Duration, toMilliseconds } from '../lifecycle/index.js';
import type { Caller } from '../resilience/index.js';
import { addressOf, toId } from './address.js';
import { BufferRegistry } from './buffer-registry.js';
import type { WriteBuffer, WriteId } from './define-write-buffer.js';
import { EntryCodec } from './entry-codec.js';
import type { UnstoredWrite, WriteStatus } from './running-buffer.js';

/** Whether the item's row is in MySQL. Ask the primary, and no cache. */
export type IsStored = () => Promise<boolean>;

/**
 * Appends to write buffers, and says what has become of an item. An item moves from Redis to a dead
 * letter or a row, and from a dead letter to a row, and arrives before it leaves. So look-ups go in
 * that order, and cannot miss it. What cannot be known is an `UnavailableError`.
 */
@Injectable()
export class WriteBuffers {
  constructor(
    private readonly registry: BufferRegistry,
    private readonly codec: EntryCodec,
  ) {}

  /**
   * Accepts an item into Redis, or stores it at once if Redis cannot be trusted with it or this is
   * called in a transaction. An item equal to one that no drain has read yet adds nothing. It throws
   * a TypeError for an item that the drain method would not get back the same.
   * @param caller On a `@HotPath()` route, so that nothing waits for MySQL once they have gone.
   */
  append<Item>(buffer: WriteBuffer<Item>, item: Item, caller?: Caller): Promise<WriteStatus> {
    // Not async, which would cost every call two more promises.
    try {
      return this.registry.of(buffer).append(this.codec.encode(buffer, item), caller);
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  /** Waits until the item has left Redis, the time is up or a shutdown begins. Then ask `statusOf`. */
  async awaitDrain<Item>(buffer: WriteBuffer<Item>, item: Item, timeout: Duration): Promise<void> {
    const timeoutMs = toMilliseconds(timeout, 'The timeout of awaitDrain');
    await this.registry.of(buffer).awaitDrain(addressOf(buffer, item), timeoutMs);
  }

  /**
   * The status of the item with this one's owner and key, or `undefined` if none was accepted. It
   * always needs MySQL: an item that waits in Redis may also be stored, and have been shown as such.
   */
  async statusOf<Item>(
    buffer: WriteBuffer<Item>,
    item: Item,
    isStored: IsStored,
  ): Promise<WriteStatus | undefined> {
    const running = this.registry.of(buffer);
    const address = addressOf(buffer, item);
    const [marker] = await Promise.allSettled([running.isPending(address)]);
    const mayHaveFailed = marker.status === 'fulfilled' && !marker.value;
    const hasFailed = mayHaveFailed && (await running.hasFailed(address));
    if (await isStored()) return 'stored';
    if (marker.status === 'rejected') throw marker.reason;
    if (marker.value) return 'pending';
    return hasFailed ? 'failed' : undefined;
  }

  /** Whether the item is pending or stored. For a yes, one of the two servers is enough. */
  async has<Item>(buffer: WriteBuffer<Item>, item: Item, isStored: IsStored): Promise<boolean> {
    const running = this.registry.of(buffer);
    const [marker] = await Promise.allSettled([running.isPending(addressOf(buffer, item))]);
    if (marker.status === 'fulfilled') return marker.value || isStored();
    if (await isStored()) return true;
    throw marker.reason;
  }

  /** An owner's pending and failed items. Read their rows after this, and let a row win. */
  async unstoredOf<Item>(
    buffer: WriteBuffer<Item>,
    owner: WriteId,
  ): Promise<UnstoredWrite<Item>[]> {
    return this.registry.of(buffer).unstoredOf(toId(owner, buffer.name));
  }
}
