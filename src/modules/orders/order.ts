import { z } from 'zod';
import { fields } from '../../common/http/index.js';

export const orderStatus = z.enum(['held', 'confirmed', 'cancelled', 'expired']);
export type OrderStatus = z.output<typeof orderStatus>;

/** What the buyer sees. */
export const ownOrderSchema = z.object({
  id: z.string(),
  userId: z.int(),
  productId: z.int(),
  quantity: z.int(),
  unitPriceCents: z.int(),
  totalCents: z.int(),
  status: orderStatus,
  createdAt: fields.time,
  expiresAt: fields.time,
  extendedAt: fields.time.nullable().describe('Once it is set, the buyer cannot cancel'),
  confirmedAt: fields.time.nullable(),
  cancelledAt: fields.time.nullable(),
});
export type OwnOrder = Readonly<z.output<typeof ownOrderSchema>>;

export const orderSchema = ownOrderSchema.extend({
  paymentRef: z.string().nullable(),
  metadata: z.record(z.string(), z.unknown()).nullable(),
  cancelReason: z.string().nullable().describe('Null where the buyer cancelled'),
  restocked: z.boolean().nullable().describe("Whether a cancelled order's units went back on sale"),
});
export type Order = Readonly<z.output<typeof orderSchema>>;

/**
 * Copies the fields one by one, so that a new admin-only field is not shown to buyers by accident.
 */
export function toOwnOrder(order: Order): OwnOrder {
  return {
    id: order.id,
    userId: order.userId,
    productId: order.productId,
    quantity: order.quantity,
    unitPriceCents: order.unitPriceCents,
    totalCents: order.totalCents,
    status: order.status,
    createdAt: order.createdAt,
    expiresAt: order.expiresAt,
    extendedAt: order.extendedAt,
    confirmedAt: order.confirmedAt,
    cancelledAt: order.cancelledAt,
  };
}
