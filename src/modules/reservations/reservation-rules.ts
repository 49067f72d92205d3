import { Injectable } from '@nestjs/common';
import { Problem } from '../../common/http/index.js';
import { sum } from '../../common/lists/index.js';
import {
  isVisible,
  type Product,
  ProductsService,
  saleIdOf,
  type WantedLine,
  windowState,
} from '../products/index.js';
import { formatWish } from './wish.js';

export function assertReservable(product: Product, now: Date): void {
  const { parentId, status, allocation, reservationWindow, saleWindow } = product;
  if (parentId !== null) {
    const detail = "Reserve this variant's parent, and name the variant in lines.";
    throw new Problem(409, 'parent_required', detail, { parentId });
  }
  const state = reservationWindow ? windowState(reservationWindow, now) : 'not_open';
  const hasLineEnded = allocation === 'line' && saleWindow && saleWindow.closesAt <= now;
  if (state === 'closed' || hasLineEnded) {
    throw new Problem(409, 'reservation_closed', 'Reservations for this product have closed.');
  }
  if (state === 'not_open' || status === 'paused') {
    throw new Problem(409, 'reservation_not_open', 'This product cannot be reserved now.');
  }
}

/** Refuses a wish that no stock could ever satisfy. */
@Injectable()
export class Wishes {
  constructor(private readonly products: ProductsService) {}

  /** Returns the wish's text, or `undefined` for one unit of the product itself. */
  async check(
    sale: Product,
    lines: readonly WantedLine[] | undefined,
  ): Promise<string | undefined> {
    const namesItself = !lines || lines.some(({ productId }) => productId === sale.id);
    if (namesItself && (await this.products.variantIds(sale.id)).length > 0) {
      const detail = 'This product has variants. Name those that you want in lines.';
      throw new Problem(409, 'variant_required', detail, { productId: sale.id });
    }
    if (!lines) return undefined;

    for (const [index, { productId, quantity }] of lines.entries()) {
      // Your own modules call this too, and such a wish would fail on every turn.
      if (!Number.isSafeInteger(quantity) || quantity < 1) {
        throw Problem.invalid({
          field: `lines.${index}.quantity`,
          message: 'Must be a whole number from 1',
        });
      }
      // Nearly every wish has one line, and `find` is much cheaper than `findMany`.
      const product = await this.products.find(productId);
      if (isVisible(product) && saleIdOf(productId, product.parentId) === sale.id) continue;
      const message = `Must be product ${sale.id} or one of its variants`;
      throw Problem.invalid({ field: `lines.${index}.productId`, message });
    }
    if (sum(lines, ({ quantity }) => quantity) > (sale.perUserLimit ?? Infinity)) {
      const detail = 'This is more than the limit for one buyer.';
      throw new Problem(409, 'limit_reached', detail, { remaining: sale.perUserLimit });
    }
    return formatWish(lines);
  }
}
