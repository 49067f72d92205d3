export * from './decorator-order.js';
export * from './hooks.js';
export * from './host-transactions.js';
export * from './no-transactions.js';
export * from './transaction-context.js';
