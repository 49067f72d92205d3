import { isVisible, type Product, windowState } from '../../products/index.js';
import type { NewOrder } from '../order.schemas.js';
import type { Refusal } from '../refusals.js';

export interface OrderRequest extends NewOrder {
  readonly userId: number;
  /** The user and their idempotency key, which together name at most one order. */
  readonly key: string;
  /** `undefined` if the product requires no reservation, or if an outage prevented the check. */
  readonly hasReserved: boolean | undefined;
}

/** Everything needed to decide a batch of requests for one product. */
export interface Sale {
  readonly product: Product | null;
  readonly available: number;
  readonly now: Date;
  /** Existing orders, for any product, that have one of the batch's keys. */
  readonly earlier: ReadonlyMap<string, NewOrder>;
  /** Held and confirmed units by user. Needed only where the product has a limit. */
  readonly unitsByUser: ReadonlyMap<number, number>;
}

export type Verdict = 'place' | 'replay' | Refusal;

/**
 * Decides each request in order of arrival, as if the accepted ones before it had been committed.
 */
export function allocate<Request extends OrderRequest>(
  sale: Sale,
  requests: readonly Request[],
): Map<Request, Verdict> {
  const byKey = new Map(sale.earlier);
  const unitsByUser = new Map(sale.unitsByUser);
  const notOnSale = whyNotOnSale(sale);
  const { requiresReservation = false, perUserLimit = null } = sale.product ?? {};
  let { available } = sale;

  function decide(request: Request): Verdict {
    const { key, userId, productId, quantity, hasReserved } = request;
    const earlier = byKey.get(key);
    if (earlier) {
      const isSame = earlier.productId === productId && earlier.quantity === quantity;
      return isSame ? 'replay' : { code: 'key_reused' };
    }
    if (notOnSale) return notOnSale;
    if (requiresReservation && !hasReserved) {
      return { code: hasReserved === false ? 'reservation_required' : 'reservation_unknown' };
    }
    if (quantity > available) return { code: 'sold_out', details: { available } };
    if (perUserLimit !== null) {
      const units = unitsByUser.get(userId) ?? 0;
      const remaining = Math.max(0, perUserLimit - units);
      if (quantity > remaining) return { code: 'limit_reached', details: { remaining } };
      unitsByUser.set(userId, units + quantity);
    }
    available -= quantity;
    byKey.set(key, request);
    return 'place';
  }

  return new Map(requests.map((request) => [request, decide(request)]));
}

function whyNotOnSale({ product, now }: Sale): Refusal | undefined {
  if (!isVisible(product)) return { code: 'no_such_product' };
  const state = product.saleWindow ? windowState(product.saleWindow, now) : 'open';
  if (state !== 'open') return { code: `sale_${state}` };
  return product.status === 'paused' ? { code: 'sale_paused' } : undefined;
}
