import { Injectable } from '@nestjs/common';
import { Database } from '../../common/database/index.js';
import { Problem } from '../../common/http/index.js';

/**
 * SQL for the units that count toward the capacity of a row of `products`: those held and sold, of
 * the product and of every variant that it has had. No counter is kept, so none can be wrong.
 */
export const UNITS_TAKEN = `(
  COALESCE((SELECT held + sold FROM stock AS own WHERE own.product_id = products.id), 0) +
  COALESCE((SELECT SUM(held + sold) FROM stock AS variants FORCE INDEX (stock_by_parent)
    WHERE variants.parent_id = products.id), 0))`;

/** Compares capacities with the stock module's table. */
@Injectable()
export class Capacities {
  constructor(private readonly database: Database) {}

  /** By how many units each product from `first` to `last` is over its capacity, if it is. */
  async excesses(first: number, last: number): Promise<Map<number, number>> {
    const rows = await this.database.query<{ id: string; capacity: number; taken: string }>(
      `SELECT id, capacity, ${UNITS_TAKEN} AS taken FROM products
       WHERE id BETWEEN ? AND ? AND capacity IS NOT NULL HAVING taken > capacity`,
      [first, last],
    );
    return new Map(rows.map(({ id, capacity, taken }) => [Number(id), Number(taken) - capacity]));
  }

  /** Call it after changing a capacity. The product's row lock keeps new orders out meanwhile. */
  async assertNotExceeded(productId: number, capacity: number): Promise<void> {
    const excess = (await this.excesses(productId, productId)).get(productId);
    if (excess === undefined) return;
    const detail = 'More units than that are held or sold already.';
    throw new Problem(409, 'capacity_too_low', detail, { taken: capacity + excess });
  }
}
