import { Injectable } from '@nestjs/common';
import { Database } from '../../common/database/index.js';

export interface OrderedUnits {
  readonly held: number;
  readonly sold: number;
}

/** Adds up orders over a range of product ids, for the audit. */
@Injectable()
export class OrderTotals {
  constructor(private readonly database: Database) {}

  /** The units in held and in confirmed orders, for each product from `first` to `last`. */
  async unitsByProduct(first: number, last: number): Promise<Map<number, OrderedUnits>> {
    const rows = await this.database.query<{ product_id: string; held: string; sold: string }>(
      `SELECT product_id, SUM(IF(status = 'held', quantity, 0)) AS held,
         SUM(IF(status = 'confirmed', quantity, 0)) AS sold
       FROM orders FORCE INDEX (orders_by_product)
       WHERE product_id BETWEEN ? AND ? GROUP BY product_id`,
      [first, last],
    );
    return new Map(
      rows.map((row) => [
        Number(row.product_id),
        { held: Number(row.held), sold: Number(row.sold) },
      ]),
    );
  }

  /** Counts orders from product `first` to `last`, and returns the product at which they pass `count`. */
  async productPassing(count: number, first: number, last: number): Promise<number | undefined> {
    const [row] = await this.database.query<{ product_id: string }>(
      `SELECT product_id FROM orders FORCE INDEX (orders_by_product)
       WHERE product_id BETWEEN ? AND ? ORDER BY product_id LIMIT 1 OFFSET ?`,
      [first, last, count],
    );
    return row && Number(row.product_id);
  }
}
