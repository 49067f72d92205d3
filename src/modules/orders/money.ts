import { sum } from '../../common/lists/index.js';
import type { Order, OrderLine } from './order.js';

/**
 * `amount` × `part` ÷ `whole`, rounded down. To share an amount out exactly, call it with running
 * totals of the parts and take the differences: these always add up to the amount.
 */
export function share(amount: number, part: number, whole: number): number {
  return part === whole ? amount : Number((BigInt(amount) * BigInt(part)) / BigInt(whole));
}

export function subtotalOf(lines: readonly OrderLine[]): number {
  return sum(lines, ({ quantity, unitPriceCents }) => quantity * unitPriceCents);
}

export interface LineAmounts {
  /** The line's price, less its share of the discount. */
  readonly totalCents: number;
  readonly refundedCents: number;
}

/** Shares an order's total among its lines, by their prices. */
export function amountsByLine(order: Pick<Order, 'lines' | 'totalCents'>): LineAmounts[] {
  const subtotal = subtotalOf(order.lines);
  let [pricesSoFar, sharesSoFar] = [0, 0];
  return order.lines.map(({ quantity, unitPriceCents, refundedQuantity }) => {
    pricesSoFar += quantity * unitPriceCents;
    const totalCents = share(order.totalCents, pricesSoFar, subtotal) - sharesSoFar;
    sharesSoFar += totalCents;
    return { totalCents, refundedCents: share(totalCents, refundedQuantity, quantity) };
  });
}

/** How many of the points that were spent on an order are the buyer's again. */
export function pointsReturned({ status, points, lines, subtotalCents }: Order): number {
  if (status === 'cancelled' || status === 'expired') return points;
  const refunded = sum(lines, (line) => line.refundedQuantity * line.unitPriceCents);
  return share(points, refunded, subtotalCents);
}
