import { Injectable } from '@nestjs/common';
import { Database } from '../../../common/database/index.js';
import type { Product } from '../../products/index.js';
import { type OrderRow, toOrder } from '../order-row.js';
import type { Order } from '../order.js';
import type { OrderRequest } from './allocate.js';

export interface SaleState {
  readonly available: number;
  /** MySQL's clock, the only one that all instances share. */
  readonly now: Date;
  /** The orders that have one of the keys, by key. */
  readonly earlier: ReadonlyMap<string, Order>;
  /** The difference between the ids of consecutive rows of one INSERT. */
  readonly idStep: number;
}

type SaleStateRow = (OrderRow | { id: null }) & {
  available: number | null;
  now: Date;
  step: string;
};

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

/** The statements that place a batch of orders: plain SQL, whatever the size of the batch. */
@Injectable()
export class PlacementQueries {
  constructor(private readonly database: Database) {}

  /**
   * Reads the stock and the existing orders in one statement, and so from one snapshot: if an order
   * has lowered the stock, that order is seen too. That is why this reads the stock module's table.
   */
  async readState(productId: number, requests: readonly OrderRequest[]): Promise<SaleState> {
    const rows = await this.database.query<SaleStateRow>(
      `SELECT sale.*, orders.*
       FROM (
         SELECT (SELECT available FROM stock WHERE product_id = ?) AS available,
           UTC_TIMESTAMP(3) AS now, @@auto_increment_increment AS step
       ) AS sale
       LEFT JOIN orders FORCE INDEX (orders_once) ON request_key IN (?)`,
      [productId, requests.map(({ key }) => key)],
    );
    const earlier = new Map<string, Order>();
    for (const row of rows) {
      if (row.id !== null) earlier.set(row.request_key.toString(), toOrder(row));
    }
    const { available, now, step } = rows[0]!;
    return { available: Number(available), now, earlier, idStep: Number(step) };
  }

  /** Reads only orders that count toward the limit, so the limit itself bounds the work. */
  async unitsByUser(
    productId: number,
    requests: readonly OrderRequest[],
  ): Promise<Map<number, number>> {
    const rows = await this.database.query<{ user_id: string; units: string }>(
      `SELECT user_id, SUM(quantity) AS units FROM orders FORCE INDEX (orders_toward_limit)
       WHERE user_id IN (?) AND product_id = ? AND status IN ('held', 'confirmed')
       GROUP BY user_id`,
      [requests.map(({ userId }) => userId), productId],
    );
    return new Map(rows.map((row) => [Number(row.user_id), Number(row.units)]));
  }

  /** Inserts the orders, and returns them by key, in the sequence of `winners`. */
  async insert(
    winners: readonly OrderRequest[],
    { id: productId, priceCents, holdSeconds }: Product,
    { now, idStep }: SaleState,
  ): Promise<Map<string, Order>> {
    const createdAt = new SharedTime(now);
    const expiresAt = new SharedTime(now.getTime() + holdSeconds * 1000);
    const common = [productId, priceCents, createdAt, expiresAt];
    const { insertId } = await this.database.execute(
      `INSERT INTO orders (request_key, user_id, quantity, total_cents,
         product_id, unit_price_cents, created_at, expires_at) VALUES ?`,
      [winners.map((w) => [w.key, w.userId, w.quantity, w.quantity * priceCents, ...common])],
    );
    // InnoDB allocates consecutive ids to a list of VALUES, in every auto-increment lock mode.
    const toHeldOrder = ({ userId, quantity }: OrderRequest, index: number): Order => ({
      id: String(Number(insertId) + index * idStep),
      userId,
      productId,
      quantity,
      unitPriceCents: priceCents,
      totalCents: quantity * priceCents,
      status: 'held',
      createdAt,
      expiresAt,
      extendedAt: null,
      confirmedAt: null,
      cancelledAt: null,
      paymentRef: null,
      metadata: null,
      cancelReason: null,
      restocked: null,
    });
    return new Map(winners.map((winner, index) => [winner.key, toHeldOrder(winner, index)]));
  }
}
