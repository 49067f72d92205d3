import { LRUCache } from 'lru-cache';
import { saleIdOf, type WantedLine } from '../../products/index.js';
import type { Offers } from './offers.js';
import type { OrderRequest } from './order-request.js';

const MAX_PRODUCTS = 10_000;

/**
 * The units that each product had left when this instance last saw it. It only chooses the requests
 * for which to read the stock before taking any lock, and never refuses one.
 */
export class StockForecast {
  private readonly unitsLeft = new LRUCache<number, number>({ max: MAX_PRODUCTS });

  record(offers: Offers): void {
    for (const productId of offers.keys())
      this.unitsLeft.set(productId, unitsLeftOf(offers, productId));
  }

  deduct(lines: readonly WantedLine[]): void {
    for (const { productId, quantity } of lines) {
      this.unitsLeft.set(productId, (this.unitsLeft.get(productId) ?? 0) - quantity);
    }
  }

  mayBeSoldOut({ lines }: OrderRequest): boolean {
    return lines.some(({ productId, quantity }) => quantity > (this.unitsLeft.get(productId) ?? 0));
  }
}

export function isSoldOut({ lines }: OrderRequest, offers: Offers): boolean {
  return lines.some(({ productId, quantity }) => quantity > unitsLeftOf(offers, productId));
}

/** None are left for ordering in a sale by line, so those requests take no lock either. */
function unitsLeftOf(offers: Offers, productId: number): number {
  const offer = offers.get(productId);
  const sale = offers.get(saleIdOf(productId, offer?.parentId));
  return offer && sale?.allocation === 'race' ? Math.min(offer.available, sale.room) : 0;
}
