import { SetMetadata } from '@nestjs/common';
import type { MethodDecoratorFor } from '../decorating/index.js';
import type { BufferedWrite, WriteBuffer } from './define-write-buffer.js';

export const DRAINS = Symbol('Drains');

export type DrainMethod<Item> = (writes: BufferedWrite<Item>[]) => Promise<unknown>;

/**
 * Declares the method that stores a buffer's items. It runs in a transaction, which may be rolled
 * back even if the method succeeds, and outside any caller's async context. It may receive an item
 * twice, and items in any order, so use a unique key to make a repeat harmless.
 *
 * @example
 * @Drains(likes)
 * async store(writes: BufferedWrite<Like>[]): Promise<void> {
 *   await this.likes.upsert(writes.map(({ item }) => item), ['userId', 'articleId']);
 * }
 */
export function Drains<Item>(
  buffer: WriteBuffer<Item>,
): MethodDecoratorFor<
  DrainMethod<Item>,
  "Make this method async, taking an array of the buffer's BufferedWrite"
> {
  return SetMetadata(DRAINS, buffer);
}
