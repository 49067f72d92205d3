export * from './columns.js';
export * from './database.js';
export * from './database.module.js';
export * from './decorators.js';
export * from './errors.js';
export * from './migrations.js';
export * from './once-reachable.js';
export type { TransactionOptions } from './transactions.js';
export * from './database-url.js';
