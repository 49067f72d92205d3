import { Injectable } from '@nestjs/common';
import { Batched } from '../../../common/batching/index.js';
import { Database } from '../../../common/database/index.js';
import { groupBy } from '../../../common/lists/index.js';
import { OrderConnections } from '../committing/order-connections.js';
import { numberOrNull, ORDER_COLUMNS, type OrderRow, toOrder } from '../order-row.js';
import type { StoredOrder } from '../order-table.js';
import type { Order } from '../order.js';
import type { OrderRef } from './order-ref.js';

export interface BatchOrders {
  /** MySQL's clock, the only one that all instances share. Left out if no order was found. */
  readonly now: Date | undefined;
  readonly orders: ReadonlyMap<string, StoredOrder>;
  /** The first order that each `paymentRef` has confirmed. */
  readonly paidOrders: ReadonlyMap<string, Pick<Order, 'id' | 'userId'>>;
}

/** One line of an order. */
interface RefRow extends Pick<OrderRow, 'id' | 'user_id' | 'coupon_id' | 'points' | 'parent_id'> {
  product_id: string;
  /** Null for an order's only line. */
  position: number | null;
}

type BatchRow = OrderRow & { payment_slot: string; now: Date };

/** The statements that read the orders of a batch of amendments: one each, whatever its size. */
@Injectable()
export class AmendmentReads {
  constructor(
    private readonly database: Database,
    private readonly connections: OrderConnections,
  ) {}

  /**
   * One statement runs at a time. With more, a steady flow of payments would send one in every turn
   * of the event loop, only for the payments to wait for the same batch.
   */
  @Batched({ concurrency: 1, maxSize: 500 })
  async refs(ids: string[]): Promise<Map<string, OrderRef>> {
    const rows = await this.connections.read(() =>
      this.database.query<RefRow>(
        `SELECT id, orders.user_id, coupon_id, points, position,
           COALESCE(line.product_id, orders.product_id) AS product_id,
           COALESCE(line.parent_id, orders.parent_id) AS parent_id
         FROM orders LEFT JOIN order_lines AS line ON orders.product_id IS NULL AND order_id = id
         WHERE id IN (?)`,
        [ids.map(Number)],
      ),
    );
    const refs = new Map<string, OrderRef>();
    for (const [id, lines] of groupBy(rows, (row) => row.id)) refs.set(id, toRef(lines));
    return refs;
  }

  /** Reads the orders, and those that the payments have confirmed, under the batch's locks. */
  async orders(ids: readonly string[], paymentRefs: readonly string[]): Promise<BatchOrders> {
    const select = `SELECT ${ORDER_COLUMNS}, UTC_TIMESTAMP(3) AS now FROM orders`;
    const paid = ` UNION ALL ${select} FORCE INDEX (orders_by_payment)
      WHERE payment_ref IN (?) AND payment_slot = 0`;
    const rows = await this.database.query<BatchRow>(
      `${select} WHERE id IN (?)${paymentRefs.length > 0 ? paid : ''}`,
      [ids.map(Number), paymentRefs],
    );
    const orders = new Map<string, StoredOrder>();
    const paidOrders = new Map<string, Order>();
    for (const row of rows) {
      const order = toOrder(row);
      orders.set(order.id, { order, paymentMetadata: row.payment_metadata });
      if (order.paymentRef === null || row.payment_slot !== '0') continue;
      // MySQL's comparison ignores trailing spaces, which a reference from 0.1.0 may have.
      paidOrders.set(order.paymentRef.trimEnd(), order);
    }
    return { now: rows[0]?.now, orders, paidOrders };
  }
}

function toRef(lines: RefRow[]): OrderRef {
  const row = lines[0]!;
  return {
    id: row.id,
    userId: Number(row.user_id),
    productId: row.position === null ? Number(row.product_id) : null,
    couponId: numberOrNull(row.coupon_id),
    points: Number(row.points),
    lines: lines
      .sort((a, b) => a.position! - b.position!)
      .map((line) => ({
        productId: Number(line.product_id),
        parentId: numberOrNull(line.parent_id),
      })),
  };
}
