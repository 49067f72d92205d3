import { type Product, saleIdOf, stricterStatus, windowState } from '../../products/index.js';
import type { Account } from '../../users/index.js';
import type { OrderLine } from '../order.js';
import type { Refusal } from '../refusals.js';
import type { OrderRequest } from './order-request.js';

type Terms = Pick<
  Product,
  | 'parentId'
  | 'priceCents'
  | 'status'
  | 'perUserLimit'
  | 'holdSeconds'
  | 'saleWindow'
  | 'requiresReservation'
  | 'allocation'
  | 'admitPerMinute'
>;

/** A product's own row and its stock. A variant's rules are in the offer of its parent. */
export interface Offer extends Terms {
  readonly hasVariants: boolean;
  readonly available: number;
  /** How many more units its capacity allows. `Infinity` if it has none. */
  readonly room: number;
}

export type Offers = ReadonlyMap<number, Offer>;

/** What decides whether a request may be placed at all, however much is left. */
export interface Eligibility {
  readonly now: Date;
  readonly offers: Offers;
  /** The buyers who may not order, with `undefined` for one who does not exist. */
  readonly inactiveBuyers: ReadonlyMap<number, Account['status'] | undefined>;
}

export const saleOf = ({ productId, parentId }: OrderLine): number => saleIdOf(productId, parentId);

/** Returns the request's lines with their prices, or why it may not be placed. */
export function priceLines(facts: Eligibility, request: OrderRequest): OrderLine[] | Refusal {
  if (facts.inactiveBuyers.has(request.userId)) {
    const status = facts.inactiveBuyers.get(request.userId);
    if (status === undefined) return { code: 'no_such_user' };
    return { code: status === 'erased' ? 'account_erased' : 'account_disabled' };
  }
  const lines: OrderLine[] = [];
  for (const { productId, quantity } of request.lines) {
    const code = whyNotOnSale(facts, productId, request);
    if (code) return { code, details: { productId } };
    const { parentId, priceCents } = facts.offers.get(productId)!;
    lines.push({ productId, parentId, quantity, unitPriceCents: priceCents, refundedQuantity: 0 });
  }
  return lines;
}

function whyNotOnSale(
  { offers, now }: Eligibility,
  productId: number,
  { hasReserved, isTurn }: OrderRequest,
): Refusal['code'] | undefined {
  const offer = offers.get(productId);
  const saleId = saleIdOf(productId, offer?.parentId);
  const sale = offers.get(saleId);
  const status = offer && stricterStatus(offer.status, sale?.status);
  if (!offer || !sale || status === 'draft') return 'no_such_product';
  if (sale.allocation === 'line' && !isTurn) return 'line_only';
  if (offer.hasVariants) return 'variant_required';
  const state = sale.saleWindow ? windowState(sale.saleWindow, now) : 'open';
  if (state !== 'open') return `sale_${state}`;
  if (status === 'paused') return 'sale_paused';
  if (!sale.requiresReservation || isTurn || hasReserved?.get(saleId)) return undefined;
  return hasReserved?.has(saleId) ? 'reservation_required' : 'reservation_unknown';
}
