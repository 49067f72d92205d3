import { onlyLineOf, type Order } from '../order.js';
import type { Allocation } from './allocate.js';
import { type Offers, saleOf } from './offers.js';

/**
 * A `Date` that is formatted once for a whole batch. Formatting it for each order would take longer
 * than the rest of the order's JSON.
 */
class SharedTime extends Date {
  readonly #json = this.toISOString();

  override toJSON(): string {
    return this.#json;
  }
}

/** Makes the new orders of one batch. */
export class HeldOrders {
  private readonly times = new Map<number, Date>();

  constructor(
    private readonly offers: Offers,
    private readonly now: Date,
  ) {}

  /** An order is held for as long as the shortest hold among its products. */
  create(userId: number, allocation: Allocation): Order {
    const { lines, subtotalCents, totalCents } = allocation;
    const only = onlyLineOf(lines);
    const holds = lines.map((line) => this.offers.get(saleOf(line))!.holdSeconds);
    return {
      id: '',
      userId,
      productId: only?.productId ?? null,
      quantity: only?.quantity ?? null,
      unitPriceCents: only?.unitPriceCents ?? null,
      lines,
      subtotalCents,
      discountCents: subtotalCents - totalCents,
      totalCents,
      refundedCents: 0,
      couponId: allocation.couponId,
      points: allocation.points,
      status: 'held',
      createdAt: this.secondsFromNow(0),
      expiresAt: this.secondsFromNow(Math.min(...holds)),
      extendedAt: null,
      confirmedAt: null,
      cancelledAt: null,
      paymentRef: null,
      metadata: null,
      cancelReason: null,
      restocked: null,
    };
  }

  private secondsFromNow(seconds: number): Date {
    let time = this.times.get(seconds);
    if (!time)
      this.times.set(seconds, (time = new SharedTime(this.now.getTime() + seconds * 1000)));
    return time;
  }
}
