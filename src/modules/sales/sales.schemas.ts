import { z } from 'zod';
import { pageQuery } from '../../common/http/index.js';

export const bestSellersQuery = pageQuery
  .pick({ limit: true })
  .extend({ period: z.enum(['day', 'all']).default('all') });
export type BestSellersQuery = z.output<typeof bestSellersQuery>;

export const bestSellersSchema = z.object({
  items: z.array(
    z.object({
      productId: z.int(),
      name: z.string(),
      sold: z.int().describe('Units confirmed in the period, and not refunded since'),
    }),
  ),
});
export type BestSellerList = z.output<typeof bestSellersSchema>;
