import type { Order, OrderStatus } from './order.js';

/** A row of `orders` as the driver returns it, with each BIGINT as a string. */
export interface OrderRow {
  id: string;
  request_key: Buffer;
  user_id: string;
  product_id: string;
  quantity: number;
  unit_price_cents: string;
  total_cents: string;
  status: OrderStatus;
  created_at: Date;
  expires_at: Date;
  extended_at: Date | null;
  confirmed_at: Date | null;
  cancelled_at: Date | null;
  payment_ref: string | null;
  metadata: string | null;
  cancel_reason: string | null;
  restocked: number | null;
}

/** The fields that change after an order is placed, and their columns. */
export const AMENDABLE_COLUMNS = {
  status: 'status',
  expiresAt: 'expires_at',
  extendedAt: 'extended_at',
  confirmedAt: 'confirmed_at',
  cancelledAt: 'cancelled_at',
  paymentRef: 'payment_ref',
  metadata: 'metadata',
  cancelReason: 'cancel_reason',
  restocked: 'restocked',
} as const satisfies Partial<Record<keyof Order, keyof OrderRow>>;

export type OrderPatch = Partial<Pick<Order, keyof typeof AMENDABLE_COLUMNS>>;

export function toOrder(row: OrderRow): Order {
  return {
    id: row.id,
    userId: Number(row.user_id),
    productId: Number(row.product_id),
    quantity: row.quantity,
    unitPriceCents: Number(row.unit_price_cents),
    totalCents: Number(row.total_cents),
    status: row.status,
    createdAt: row.created_at,
    expiresAt: row.expires_at,
    extendedAt: row.extended_at,
    confirmedAt: row.confirmed_at,
    cancelledAt: row.cancelled_at,
    paymentRef: row.payment_ref,
    metadata: row.metadata === null ? null : (JSON.parse(row.metadata) as Order['metadata']),
    cancelReason: row.cancel_reason,
    restocked: row.restocked === null ? null : row.restocked === 1,
  };
}
