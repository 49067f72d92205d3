export * from './conflicts.js';
export * from './coupons.service.js';
export * from './order-coupons.js';
export * from './rewards.module.js';
export { pointsSchema, usableCouponSchema } from './rewards.schemas.js';
export * from './rewards.service.js';
