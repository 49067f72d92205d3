import { Injectable } from '@nestjs/common';
import { Database } from '../../common/database/index.js';
import { groupBy } from '../../common/lists/index.js';

export interface OrderedUnits {
  readonly held: number;
  readonly sold: number;
}

const MAX_MISSTATED = 100;

const ONE_LINE = 'orders FORCE INDEX (orders_by_product)';
const SEVERAL_LINES = `order_lines AS line FORCE INDEX (order_lines_by_product)
  STRAIGHT_JOIN orders ON orders.id = line.order_id`;

/** Whether an order disagrees with its refunds, or lives on without the coupon that it spent. */
const HAS_WRONG_CREDITS = `(
  refunded_cents <> (SELECT COALESCE(SUM(amount_cents), 0) FROM order_refunds WHERE order_id = orders.id)
  OR (orders.status IN ('held', 'confirmed') AND coupon_id IS NOT NULL AND NOT
    (SELECT CAST(redemption_ref AS BINARY) FROM coupons WHERE coupons.id = coupon_id)
      <=> CAST(orders.id AS BINARY)))`;

/** Adds up and checks orders over a range of product ids, for the audit. */
@Injectable()
export class OrderTotals {
  constructor(private readonly database: Database) {}

  /** The units held, and those sold and not refunded, for each product from `first` to `last`. */
  async unitsByProduct(first: number, last: number): Promise<Map<number, OrderedUnits>> {
    const sums = (tables: string, line: string) => `
      SELECT ${line}.product_id, SUM(IF(orders.status = 'held', ${line}.quantity, 0)) AS held,
        SUM(IF(orders.status = 'confirmed', ${line}.quantity - ${line}.refunded_quantity, 0)) AS sold
      FROM ${tables} WHERE ${line}.product_id BETWEEN ? AND ? GROUP BY ${line}.product_id`;
    const rows = await this.database.query<{ product_id: string; held: string; sold: string }>(
      `SELECT product_id, SUM(held) AS held, SUM(sold) AS sold
       FROM (${sums(ONE_LINE, 'orders')} UNION ALL ${sums(SEVERAL_LINES, 'line')}) AS sums
       GROUP BY product_id`,
      [first, last, first, last],
    );
    return new Map(
      rows.map((row) => [
        Number(row.product_id),
        { held: Number(row.held), sold: Number(row.sold) },
      ]),
    );
  }

  /** The ids of the first orders whose money does not add up, by the product of their first line. */
  async misstated(first: number, last: number): Promise<Map<number, string[]>> {
    const hasWrongTotal = 'total_cents + discount_cents <> quantity * unit_price_cents';
    // The first two conditions need only the index, so a plain order's row is never read.
    const rows = await this.database.query<{ product_id: string; id: string }>(
      `SELECT product_id, id FROM ${ONE_LINE}
       WHERE product_id BETWEEN ? AND ?
         AND (${hasWrongTotal} OR discount_cents > 0 OR refunded_quantity > 0)
         AND (SELECT ${hasWrongTotal} OR ${HAS_WRONG_CREDITS})
       UNION ALL
       SELECT line.product_id, id FROM ${SEVERAL_LINES}
       WHERE line.product_id BETWEEN ? AND ? AND line.position = 0
         AND (${HAS_WRONG_CREDITS} OR total_cents + discount_cents <>
           (SELECT SUM(quantity * unit_price_cents) FROM order_lines WHERE order_id = orders.id))
       LIMIT ?`,
      [first, last, first, last, MAX_MISSTATED],
    );
    const byProduct = groupBy(rows, (row) => Number(row.product_id));
    return new Map([...byProduct].map(([id, orders]) => [id, orders.map((order) => order.id)]));
  }

  /**
   * Counts from product `first` to `last`, and returns the product at which either the orders of
   * one line, or the lines of other orders, pass `count`.
   */
  async productPassing(count: number, first: number, last: number): Promise<number | undefined> {
    const nth = (table: string) => `(
      SELECT product_id FROM ${table} FORCE INDEX (${table}_by_product)
      WHERE product_id BETWEEN ? AND ? ORDER BY product_id LIMIT 1 OFFSET ?)`;
    const [row] = await this.database.query<{ product_id: string }>(
      `${nth('orders')} UNION ALL ${nth('order_lines')} ORDER BY product_id LIMIT 1`,
      [first, last, count, first, last, count],
    );
    return row && Number(row.product_id);
  }
}
