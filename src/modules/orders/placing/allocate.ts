import { areSameLines } from '../../products/index.js';
import type { CouponTerms } from '../../rewards/index.js';
import { subtotalOf } from '../money.js';
import type { Order, OrderLine } from '../order.js';
import type { Refusal } from '../refusals.js';
import { type Eligibility, priceLines, saleOf } from './offers.js';
import type { OrderRequest } from './order-request.js';

/** The part of an order that `allocate` decides. */
export type Allocation = Pick<
  Order,
  'lines' | 'subtotalCents' | 'totalCents' | 'couponId' | 'points'
>;

/** What the `@BeforeOrders` methods made of a request: an error, or the cents to take off. */
export type Ruling = Error | number;

/** Everything needed to decide a batch of requests. */
export interface Facts extends Eligibility {
  /** Existing orders that have one of the batch's keys. */
  readonly earlier: ReadonlyMap<string, Allocation>;
  /** Units that are held, or sold and not refunded, by `buyerInSale`. Only for sales with a limit. */
  readonly unitsBought?: ReadonlyMap<string, number>;
  readonly coupons?: ReadonlyMap<number, CouponTerms>;
  readonly balances?: ReadonlyMap<number, number>;
  readonly pointValueCents: number;
  readonly rulings?: ReadonlyMap<OrderRequest, Ruling>;
}

export type Verdict = Allocation | 'replay' | Refusal | Error;

export const isAllocation = (verdict: Verdict): verdict is Allocation =>
  verdict !== 'replay' && !(verdict instanceof Error) && 'lines' in verdict;

export const buyerInSale = (userId: number, saleId: number): string => `${userId}:${saleId}`;

/**
 * Decides each request in order of arrival, as if the accepted ones before it had been committed.
 * A request gets all that it asks for, or takes nothing.
 */
export function allocate(facts: Facts, requests: readonly OrderRequest[]): Verdict[] {
  const remaining = new Remaining(facts);
  const byKey = new Map(facts.earlier);

  return requests.map((request): Verdict => {
    const earlier = byKey.get(request.key);
    if (earlier) return isRepeat(request, earlier) ? 'replay' : { code: 'key_reused' };
    const lines = priceLines(facts, request);
    if (!Array.isArray(lines)) return lines;
    const ruling = facts.rulings?.get(request) ?? 0;
    const shortage = remaining.shortageOf(request.userId, lines);
    if (shortage) return shortage;
    if (ruling instanceof Error) return ruling;
    const allocation = remaining.discount(request, lines, ruling);
    if ('code' in allocation) return allocation;
    remaining.take(request.userId, allocation);
    byKey.set(request.key, allocation);
    return allocation;
  });
}

function isRepeat({ lines, couponId, points }: OrderRequest, earlier: Allocation): boolean {
  // An order takes fewer points than were offered only if those bring its total to 0.
  const hasSamePoints =
    points === earlier.points || (points > earlier.points && earlier.totalCents === 0);
  return areSameLines(lines, earlier.lines) && couponId === earlier.couponId && hasSamePoints;
}

function add<Key>(totals: Map<Key, number>, key: Key, amount: number): void {
  totals.set(key, (totals.get(key) ?? 0) + amount);
}

/** What is left of the stock, capacities, limits, coupons and points while a batch is decided. */
class Remaining {
  private readonly takenOfProduct = new Map<number, number>();
  private readonly takenOfSale = new Map<number, number>();
  private readonly spentCoupons = new Set<number>();
  private readonly unitsBought: Map<string, number>;
  private readonly balances: Map<number, number>;

  constructor(private readonly facts: Facts) {
    this.unitsBought = new Map(facts.unitsBought);
    this.balances = new Map(facts.balances);
  }

  /** The figure in a refusal is what that line could have, after the lines before it. */
  shortageOf(userId: number, lines: readonly OrderLine[]): Refusal | undefined {
    const { offers } = this.facts;
    let overLimit: Refusal | undefined;
    for (const line of lines) {
      const { productId, quantity } = line;
      const saleId = saleOf(line);
      const { room, perUserLimit } = offers.get(saleId)!;
      const inBasket = unitsBefore(line, lines);
      const available = Math.min(
        offers.get(productId)!.available - (this.takenOfProduct.get(productId) ?? 0),
        Math.max(0, room - (this.takenOfSale.get(saleId) ?? 0) - inBasket),
      );
      if (quantity > available) return { code: 'sold_out', details: { productId, available } };
      if (perUserLimit === null) continue;
      const bought = this.unitsBought.get(buyerInSale(userId, saleId)) ?? 0;
      const remaining = Math.max(0, perUserLimit - bought - inBasket);
      if (quantity > remaining)
        overLimit ??= { code: 'limit_reached', details: { productId, remaining } };
    }
    return overLimit;
  }

  /** Takes off the shop's own discount, then the coupon, and then as many points as are needed. */
  discount(request: OrderRequest, lines: OrderLine[], shopCents: number): Allocation | Refusal {
    const { userId, couponId } = request;
    const { pointValueCents } = this.facts;
    const couponCents = couponId === null ? 0 : this.valueOfCoupon(couponId, userId);
    if (typeof couponCents !== 'number') return { code: couponCents, details: { couponId } };
    const subtotalCents = subtotalOf(lines);
    const due = Math.max(0, subtotalCents - shopCents - couponCents);
    const points = Math.min(request.points, Math.ceil(due / pointValueCents));
    const balance = this.balances.get(userId) ?? 0;
    if (points > 0 && points > balance)
      return { code: 'insufficient_points', details: { balance } };
    const totalCents = Math.max(0, due - points * pointValueCents);
    return { lines, subtotalCents, totalCents, couponId, points };
  }

  take(userId: number, { lines, couponId, points }: Allocation): void {
    for (const line of lines) {
      const saleId = saleOf(line);
      add(this.takenOfProduct, line.productId, line.quantity);
      add(this.takenOfSale, saleId, line.quantity);
      if (this.facts.offers.get(saleId)!.perUserLimit === null) continue;
      add(this.unitsBought, buyerInSale(userId, saleId), line.quantity);
    }
    if (couponId !== null) this.spentCoupons.add(couponId);
    if (points > 0) add(this.balances, userId, -points);
  }

  private valueOfCoupon(couponId: number, userId: number): number | Refusal['code'] {
    const coupon = this.facts.coupons?.get(couponId);
    if (coupon?.userId !== userId) return 'no_such_coupon';
    if (coupon.redeemedAt || this.spentCoupons.has(couponId)) return 'coupon_redeemed';
    return coupon.expiresAt <= this.facts.now ? 'coupon_expired' : coupon.discountCents;
  }
}

/** The units of the same sale in the lines before this one. */
function unitsBefore(line: OrderLine, lines: readonly OrderLine[]): number {
  let units = 0;
  for (const other of lines) {
    if (other === line) break;
    if (saleOf(other) === saleOf(line)) units += other.quantity;
  }
  return units;
}
