export { Amendments } from './amending/amendments.js';
export type { Action } from './amending/transition.js';
export type { OrderChange } from './changes/order-change.js';
export { OnOrderChanges } from './changes/order-changes.js';
export * from './order-totals.js';
export * from './order.js';
export * from './orders.module.js';
export * from './orders.service.js';
export * from './placing/checkout.js';
