import { Injectable, type OnModuleInit, SetMetadata } from '@nestjs/common';
import {
  type DecoratedMethod,
  DecoratedMethods,
  type MethodDecoratorFor,
} from '../../../common/decorating/index.js';
import { groupBy } from '../../../common/lists/index.js';
import type { OrderChange } from './order-change.js';
import { OrderFeed } from './order-feed.js';

type Hook = (changes: readonly OrderChange[]) => Promise<unknown>;

interface HookOptions {
  /** Calls the method once for the whole batch, so that it can write once for all products. */
  readonly acrossProducts?: boolean;
}

const ORDER_HOOK = Symbol('OnOrderChanges');

/**
 * Calls a provider's method with a batch of order changes, inside the transaction that makes them,
 * so that its writes are committed with the changes, exactly once. It gets one call for each
 * `productId`, which is null for orders of several lines. After an error the batch is rolled back
 * and runs again in parts, so only the changes at fault fail. Orders wait for the method: keep it to
 * a few SQL statements, and use the feed of order changes for anything else.
 *
 * @example
 * @OnOrderChanges({ acrossProducts: true })
 * async issueTickets(changes: readonly OrderChange[]): Promise<void> {
 *   const paid = changes.filter(({ type }) => type === 'confirmed');
 *   if (paid.length > 0) await this.tickets.insert(paid.map(({ order }) => ({ orderId: order.id })));
 * }
 */
export function OnOrderChanges(
  options: HookOptions = {},
): MethodDecoratorFor<Hook, 'Make this method async, taking a readonly OrderChange[]'> {
  return SetMetadata(ORDER_HOOK, options);
}

/** Passes a batch of changes to the feed and to every hook, in the caller's transaction. */
@Injectable()
export class OrderChanges implements OnModuleInit {
  private hooks: DecoratedMethod<HookOptions>[] = [];

  constructor(
    private readonly feed: OrderFeed,
    private readonly methods: DecoratedMethods,
  ) {}

  onModuleInit(): void {
    this.hooks = this.methods.find<HookOptions>(ORDER_HOOK);
  }

  async publish(changes: readonly OrderChange[]): Promise<void> {
    await this.feed.append(changes);
    for (const { invoke, metadata } of this.hooks) {
      const batches = metadata.acrossProducts
        ? [changes]
        : groupBy(changes, ({ order }) => order.productId).values();
      for (const batch of batches) await invoke(batch);
    }
  }
}
