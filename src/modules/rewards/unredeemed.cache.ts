import { defineCache } from '../../common/cache/index.js';
import type { UsableCoupon } from './rewards.schemas.js';

export const unredeemed = defineCache<number, UsableCoupon[]>({
  name: 'coupons',
  table: { name: 'coupons', key: 'user_id' },
  // No checker: the loader leaves out expired coupons, so its result changes with no write.
});
