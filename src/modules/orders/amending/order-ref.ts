import { distinct } from '../../../common/lists/index.js';
import type { RowLock } from '../committing/row-locks.js';
import type { Order, OrderLine } from '../order.js';
import type { Action } from './action.js';

/** The parts of an order that name the rows which an amendment must lock. They never change. */
export interface OrderRef extends Pick<
  Order,
  'id' | 'userId' | 'productId' | 'couponId' | 'points'
> {
  readonly lines: readonly Pick<OrderLine, 'productId' | 'parentId'>[];
}

export function locksFor(order: OrderRef, { kind }: Action): RowLock[] {
  const { id, userId, lines, couponId, points } = order;
  const locks: RowLock[] = [];
  for (const parentId of distinct(lines.map((line) => line.parentId))) {
    if (parentId !== null) locks.push(`stock:${parentId}`);
  }
  for (const { productId } of lines) locks.push(`stock:${productId}`);
  locks.push(`order:${id}`);
  if (couponId !== null) locks.push(`coupon:${couponId}`);
  // A payment earns points, and its refund takes them back.
  if (points > 0 || kind === 'confirm' || kind === 'cancel' || kind === 'refund') {
    locks.push(`points:${userId}`);
  }
  return locks;
}

/** A caller may pass an order that it has altered, which would be amended under the wrong locks. */
export function needsSameLocks(given: OrderRef, stored: OrderRef): boolean {
  return (
    given.userId === stored.userId &&
    given.productId === stored.productId &&
    given.couponId === stored.couponId &&
    given.points === stored.points &&
    given.lines.length === stored.lines.length &&
    given.lines.every(({ productId, parentId }, index) => {
      const line = stored.lines[index]!;
      return productId === line.productId && parentId === line.parentId;
    })
  );
}
