import { z } from 'zod';
import { fields, pageQuery } from '../../common/http/index.js';
import { holdSeconds } from '../products/index.js';
import { adjustmentReason } from '../stock/index.js';
import { orderStatus } from './order.js';

/** Multiplied by the highest allowed price, this is still a safe integer. */
const MAX_QUANTITY = 10_000;
const MAX_METADATA_BYTES = 4_096;

export const newOrderSchema = z.strictObject({
  productId: fields.id,
  quantity: z.int().min(1).max(MAX_QUANTITY),
});
export type NewOrder = z.output<typeof newOrderSchema>;

/** The arguments of `Checkout.place`. */
export const placementSchema = newOrderSchema.extend({
  userId: fields.id,
  idempotencyKey: z.string().regex(/^[ -~]{1,255}$/, 'Must be 1 to 255 printable ASCII characters'),
});

export const paymentSchema = z.strictObject({
  paymentRef: fields.text(255).nullish(),
  metadata: z
    .record(z.string(), z.unknown())
    .refine(
      (metadata) => Buffer.byteLength(JSON.stringify(metadata)) <= MAX_METADATA_BYTES,
      `Must be at most ${MAX_METADATA_BYTES} bytes of JSON`,
    )
    .nullish(),
});
export type Payment = z.output<typeof paymentSchema>;

export const extensionSchema = z.strictObject({
  seconds: holdSeconds.default(900).describe('The hold lasts at least this long from now'),
});
export type Extension = z.output<typeof extensionSchema>;

export const cancellationSchema = z.strictObject({
  reason: adjustmentReason,
  restock: z.boolean().describe('Puts the units back on sale; otherwise they leave the total'),
});
export type Cancellation = z.output<typeof cancellationSchema>;

export const productOrdersQuery = pageQuery.extend({ status: orderStatus.optional() });
export type ProductOrdersQuery = z.output<typeof productOrdersQuery>;

export const exportQuery = productOrdersQuery.pick({ status: true });
export type ExportQuery = z.output<typeof exportQuery>;

export const ordersQuery = productOrdersQuery.extend({
  productId: fields.idInUrl.optional(),
  userId: fields.idInUrl.optional(),
});
export type OrdersQuery = z.output<typeof ordersQuery>;
