export * from './enhancer-order.js';
export * from './entry-points.js';
