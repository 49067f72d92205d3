import { subtotalOf } from './money.js';
import type { Order, OrderLine, OrderStatus } from './order.js';

/**
 * Selects an `OrderRow`. The lines come in the same statement, so that they are from the same
 * snapshot as their order.
 */
export const ORDER_COLUMNS = `orders.*, IF(orders.product_id IS NULL, (
  SELECT CAST(JSON_ARRAYAGG(JSON_ARRAY(line.position, line.product_id, line.parent_id,
    line.quantity, line.unit_price_cents, line.refunded_quantity)) AS CHAR)
  FROM order_lines AS line WHERE line.order_id = orders.id), NULL) AS several_lines`;

/** As the driver returns it, with each BIGINT as a string. */
export interface OrderRow {
  id: string;
  request_key: Buffer;
  user_id: string;
  product_id: string | null;
  parent_id: string | null;
  quantity: number | null;
  unit_price_cents: string | null;
  refunded_quantity: number;
  several_lines: string | null;
  discount_cents: string;
  total_cents: string;
  refunded_cents: string;
  coupon_id: string | null;
  points: string;
  status: OrderStatus;
  created_at: Date;
  expires_at: Date;
  extended_at: Date | null;
  confirmed_at: Date | null;
  cancelled_at: Date | null;
  payment_ref: string | null;
  metadata: string | null;
  /** What `metadata` was when the order was confirmed. Null until that has been changed. */
  payment_metadata: string | null;
  cancel_reason: string | null;
  restocked: number | null;
}

type StoredLine = [
  position: number,
  productId: number,
  parentId: number | null,
  quantity: number,
  unitPriceCents: number,
  refundedQuantity: number,
];

export const numberOrNull = (value: string | null): number | null =>
  value === null ? null : Number(value);

export const parseMetadata = (json: string | null) =>
  JSON.parse(json ?? 'null') as Order['metadata'];

export function toOrder(row: OrderRow): Order {
  const lines = linesOf(row);
  return {
    id: row.id,
    userId: Number(row.user_id),
    productId: numberOrNull(row.product_id),
    quantity: row.quantity,
    unitPriceCents: numberOrNull(row.unit_price_cents),
    lines,
    subtotalCents: subtotalOf(lines),
    discountCents: Number(row.discount_cents),
    totalCents: Number(row.total_cents),
    refundedCents: Number(row.refunded_cents),
    couponId: numberOrNull(row.coupon_id),
    points: Number(row.points),
    status: row.status,
    createdAt: row.created_at,
    expiresAt: row.expires_at,
    extendedAt: row.extended_at,
    confirmedAt: row.confirmed_at,
    cancelledAt: row.cancelled_at,
    paymentRef: row.payment_ref,
    metadata: parseMetadata(row.metadata),
    cancelReason: row.cancel_reason,
    restocked: row.restocked === null ? null : row.restocked === 1,
  };
}

function linesOf(row: OrderRow): OrderLine[] {
  if (row.product_id === null) {
    return (JSON.parse(row.several_lines ?? '[]') as StoredLine[])
      .sort(([a], [b]) => a - b)
      .map(([, productId, parentId, quantity, unitPriceCents, refundedQuantity]) => ({
        productId,
        parentId,
        quantity,
        unitPriceCents,
        refundedQuantity,
      }));
  }
  return [
    {
      productId: Number(row.product_id),
      parentId: numberOrNull(row.parent_id),
      quantity: row.quantity!,
      unitPriceCents: Number(row.unit_price_cents),
      refundedQuantity: row.refunded_quantity,
    },
  ];
}
