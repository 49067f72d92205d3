import { Injectable } from '@nestjs/common';
import { caseOf, Database, upsertSql } from '../../common/database/index.js';
import { UnavailableError } from '../../common/resilience/index.js';
import { Timeline } from '../../common/timeline/index.js';
import { ORDER_COLUMNS, type OrderRow } from './order-row.js';
import { onlyLineOf, type Order } from './order.js';

/** An order with what is stored about it but never shown. */
export interface StoredOrder {
  readonly order: Order;
  /** 0 for the first order with its `paymentRef`, and its own id for any later one. */
  readonly paymentSlot?: string;
  /** As in `OrderRow`. */
  readonly paymentMetadata: string | null;
}

export interface UnsavedOrder {
  readonly key: string;
  /** `insert` sets its id. */
  readonly order: Order & { id: string };
}

/** The columns that change after an order is placed, and their values. */
const AMENDABLE_COLUMNS: Record<string, (stored: StoredOrder) => unknown> = {
  status: ({ order }) => order.status,
  expires_at: ({ order }) => order.expiresAt,
  extended_at: ({ order }) => order.extendedAt,
  confirmed_at: ({ order }) => order.confirmedAt,
  cancelled_at: ({ order }) => order.cancelledAt,
  payment_ref: ({ order }) => order.paymentRef,
  payment_slot: ({ paymentSlot }) => paymentSlot,
  metadata: ({ order }) => order.metadata && JSON.stringify(order.metadata),
  payment_metadata: ({ paymentMetadata }) => paymentMetadata,
  cancel_reason: ({ order }) => order.cancelReason,
  restocked: ({ order }) => order.restocked,
  refunded_cents: ({ order }) => order.refundedCents,
  refunded_quantity: ({ order }) => onlyLineOf(order.lines)?.refundedQuantity,
};

/** The driver would format a `Date` anew for each row, while a batch's times keep their JSON. */
const toSqlTime = (time: Date): string => time.toJSON().slice(0, -1);

/** Reads and writes any number of orders and their lines, in at most two statements. */
@Injectable()
export class OrderTable {
  /** The first id of the last batch that this instance has committed. */
  private lastCommittedId = 0;

  constructor(
    private readonly database: Database,
    private readonly timeline: Timeline,
  ) {}

  read(ids: readonly string[]): Promise<OrderRow[]> {
    return this.database.query(`SELECT ${ORDER_COLUMNS} FROM orders WHERE id IN (?)`, [
      ids.map(Number),
    ]);
  }

  /** @param idStep The difference between the ids of consecutive rows of one INSERT. */
  async insert(unsaved: readonly UnsavedOrder[], idStep: number): Promise<Order[]> {
    const { lastCommittedId } = this;
    const { insertId } = await this.database.execute(
      `INSERT INTO orders (request_key, user_id, product_id, parent_id, quantity, unit_price_cents,
         discount_cents, total_cents, coupon_id, points, created_at, expires_at) VALUES ?`,
      [
        unsaved.map(({ key, order }) => [
          key,
          order.userId,
          order.productId,
          onlyLineOf(order.lines)?.parentId ?? null,
          order.quantity,
          order.unitPriceCents,
          order.discountCents,
          order.totalCents,
          order.couponId,
          order.points,
          toSqlTime(order.createdAt),
          toSqlTime(order.expiresAt),
        ]),
      ],
    );
    this.assertUnused(Number(insertId), lastCommittedId);
    // InnoDB allocates consecutive ids to a list of VALUES, in every auto-increment lock mode.
    const orders = unsaved.map(({ order }, index) => {
      order.id = String(Number(insertId) + index * idStep);
      return order;
    });
    await this.saveLines(orders);
    return orders;
  }

  /** Writes the columns that differ, with one UPDATE even if they differ from order to order. */
  async update(edits: readonly { before: StoredOrder; after: StoredOrder }[]): Promise<void> {
    const assignments = Object.entries(AMENDABLE_COLUMNS).flatMap(([column, valueOf]) => {
      const values = new Map<number, unknown>();
      for (const { before, after } of edits) {
        const value = valueOf(after);
        if (value !== valueOf(before)) values.set(Number(after.order.id), value);
      }
      if (values.size === 0) return [];
      const [value, parameters] = caseOf('id', values, column);
      return { sql: `${column} = ${value}`, parameters };
    });
    const orders = edits.map(({ after }) => after.order);
    await this.saveLines(orders);
    // A refund of a line that cost nothing changes only that line.
    if (assignments.length === 0) return;
    await this.database.execute(
      `UPDATE orders FORCE INDEX (PRIMARY) SET ${assignments.map(({ sql }) => sql).join(', ')}
       WHERE id IN (?)`,
      [...assignments.flatMap(({ parameters }) => parameters), orders.map(({ id }) => Number(id))],
    );
  }

  /** A restore under a running instance is otherwise noticed only at its next beat. */
  private assertUnused(id: number, committedBefore: number): void {
    if (id <= committedBefore || id < this.timeline.firstId) {
      void this.timeline.reportReusedId();
      throw new UnavailableError('unavailable', 'The database is recovering from a restore.');
    }
    this.database.afterCommit(() => {
      this.lastCommittedId = Math.max(this.lastCommittedId, id);
      return Promise.resolve();
    });
  }

  private async saveLines(orders: readonly Order[]): Promise<void> {
    const rows = orders
      .filter(({ lines }) => lines.length > 1)
      .flatMap(({ id, userId, status, lines }) =>
        lines.map((line, position) => [
          Number(id),
          position,
          line.productId,
          line.parentId,
          line.quantity,
          line.unitPriceCents,
          line.refundedQuantity,
          userId,
          status,
        ]),
      );
    if (rows.length === 0) return;
    await this.database.execute(
      upsertSql({
        into: 'order_lines',
        columns: [
          'order_id',
          'position',
          'product_id',
          'parent_id',
          'quantity',
          'unit_price_cents',
          'refunded_quantity',
          'user_id',
          'status',
        ],
        update: 'status = new.status, refunded_quantity = new.refunded_quantity',
      }),
      [rows],
    );
  }
}
