export * from './decorator-order.js';
export * from './hooks.js';
export * from './no-transactions.js';
export * from './transaction-context.js';
