export * from './dead-letters.js';
export * from './define-write-buffer.js';
export { DRAINS, Drains } from './drains.decorator.js';
export type { RetryResult } from './entry-writer.js';
export type { UnstoredWrite, WriteStatus } from './running-buffer.js';
export * from './write-buffer.module.js';
export * from './write-buffers.js';
export { BUFFER_TABLES } from './migrations/index.js';
