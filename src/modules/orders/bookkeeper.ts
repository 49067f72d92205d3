import { Injectable } from '@nestjs/common';
import {
  type CouponUse,
  OrderCoupons,
  type PointChange,
  RewardsService,
} from '../rewards/index.js';
import { type LedgerEntry, type Movement, StockLedger } from '../stock/index.js';
import type { OrderChange } from './changes/order-change.js';
import { OrderChanges } from './changes/order-changes.js';
import { pointsReturned } from './money.js';
import type { Order } from './order.js';

export interface Step {
  /** Left out for a new order. */
  readonly before?: Order;
  readonly change: OrderChange;
}

/**
 * Brings the stock, coupons, points, feed and hooks into line with a batch of changed orders, in
 * the caller's transaction. The number of statements does not depend on the size of the batch.
 */
@Injectable()
export class Bookkeeper {
  constructor(
    private readonly stock: StockLedger,
    private readonly coupons: OrderCoupons,
    private readonly rewards: RewardsService,
    private readonly changes: OrderChanges,
  ) {}

  async record(steps: readonly Step[]): Promise<void> {
    const { movements, writeOffs, spentCoupons, returnedCoupons, points } = entriesFor(steps);
    await this.stock.move(movements);
    // Units that are not restocked have just become available. This removes them again.
    if (writeOffs.length > 0) await this.stock.adjust(writeOffs);
    if (spentCoupons.length > 0) await this.coupons.redeem(spentCoupons, steps[0]!.change.at);
    if (returnedCoupons.length > 0) await this.coupons.giveBack(returnedCoupons);
    await this.rewards.addPoints(points);
    await this.changes.publish(steps.map(({ change }) => change));
  }
}

/** Each entry is the difference between what an order had before a step, and has after it. */
function entriesFor(steps: readonly Step[]) {
  const movements: Movement[] = [];
  const writeOffs: LedgerEntry[] = [];
  const spentCoupons: CouponUse[] = [];
  const returnedCoupons: CouponUse[] = [];
  const points: PointChange[] = [];

  for (const { before, change } of steps) {
    const { order, refund } = change;
    const { id: orderId, userId, couponId } = order;
    const isWrittenOff = (refund?.restock ?? order.restocked) === false;
    order.lines.forEach(({ productId }, index) => {
      const held = unitsIn('held', order, index) - unitsIn('held', before, index);
      const sold = unitsIn('confirmed', order, index) - unitsIn('confirmed', before, index);
      if (held === 0 && sold === 0) return;
      movements.push({ productId, held, sold });
      if (!isWrittenOff) return;
      const reason = refund?.reason ?? order.cancelReason!;
      writeOffs.push({ productId, delta: held + sold, reason, orderId });
    });
    if (couponId !== null && isLive(order) !== isLive(before)) {
      (isLive(order) ? spentCoupons : returnedCoupons).push({ couponId, userId, orderId });
    }
    if (order.points > 0) {
      const delta = before ? pointsReturned(order) - pointsReturned(before) : -order.points;
      points.push({
        userId,
        delta,
        reason: `${before ? 'Returned from' : 'Spent on'} order ${orderId}`,
      });
    }
  }
  return { movements, writeOffs, spentCoupons, returnedCoupons, points };
}

function isLive(order: Order | undefined): boolean {
  return order?.status === 'held' || order?.status === 'confirmed';
}

function unitsIn(status: Order['status'], order: Order | undefined, lineIndex: number): number {
  if (order?.status !== status) return 0;
  const { quantity, refundedQuantity } = order.lines[lineIndex]!;
  return quantity - refundedQuantity;
}
