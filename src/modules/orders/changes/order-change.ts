import { z } from 'zod';
import { fields, pageQuery } from '../../../common/http/index.js';
import { type Order, orderSchema } from '../order.js';

const changeType = z.enum(['placed', 'extended', 'confirmed', 'cancelled', 'refunded', 'expired']);

/** `cancelled` ends a hold; `refunded` is the cancellation of a confirmed order. */
export type OrderChangeType = z.output<typeof changeType>;

export interface OrderChange {
  readonly type: OrderChangeType;
  readonly at: Date;
  /** The order just after the change. */
  readonly order: Order;
}

export const feedQuery = pageQuery.extend({
  cursor: z
    .union([z.literal('0').transform(Number), fields.numeral], 'Must be a nextCursor of this feed')
    .prefault('0'),
});
export type FeedQuery = z.output<typeof feedQuery>;

export const feedPageSchema = z.object({
  items: z.array(
    z.object({
      id: z.string().describe('Its position in the feed, and a cursor for what follows it'),
      type: changeType,
      at: fields.time,
      order: orderSchema.describe('As it is now, which may be after later changes'),
    }),
  ),
  nextCursor: z.string().describe('Never null: poll with it for what happens next'),
});
export type FeedPage = z.output<typeof feedPageSchema>;
