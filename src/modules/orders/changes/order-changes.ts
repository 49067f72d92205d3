import { Injectable, type OnModuleInit, SetMetadata } from '@nestjs/common';
import { DecoratedMethods, type MethodDecoratorFor } from '../../../common/decorating/index.js';
import { groupBy } from '../../../common/lists/index.js';
import type { OrderChange } from './order-change.js';
import { OrderFeed } from './order-feed.js';

type Hook = (changes: readonly OrderChange[]) => Promise<unknown>;

const ORDER_HOOK = Symbol('OnOrderChanges');

/**
 * Calls a provider's method with each batch of one product's order changes, inside the transaction
 * that makes them. So the method's writes are committed with the changes, exactly once, and an
 * error rolls back the whole batch. New orders for the product wait for the method, and it runs
 * again after a deadlock. Keep it to a few SQL statements, and use the feed of order changes for
 * anything else.
 *
 * @example
 * @OnOrderChanges()
 * async issueTickets(changes: readonly OrderChange[]): Promise<void> {
 *   const paid = changes.filter(({ type }) => type === 'confirmed');
 *   if (paid.length > 0) await this.tickets.insert(paid.map(({ order }) => ({ orderId: order.id })));
 * }
 */
export function OnOrderChanges(): MethodDecoratorFor<
  Hook,
  'Make this method async, taking a readonly OrderChange[]'
> {
  return SetMetadata(ORDER_HOOK, true);
}

/** Passes a batch of changes to the feed and to every hook, in the caller's transaction. */
@Injectable()
export class OrderChanges implements OnModuleInit {
  private hooks: Hook[] = [];

  constructor(
    private readonly feed: OrderFeed,
    private readonly methods: DecoratedMethods,
  ) {}

  onModuleInit(): void {
    this.hooks = this.methods.find(ORDER_HOOK).map(({ invoke }) => invoke);
  }

  async publish(changes: readonly OrderChange[]): Promise<void> {
    await this.feed.append(changes);
    for (const batch of groupBy(changes, ({ order }) => order.productId).values()) {
      for (const hook of this.hooks) await hook(batch);
    }
  }
}
