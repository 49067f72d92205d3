export * from './batched.decorator.js';
export * from './batcher.js';
export * from './batchers.js';
export * from './batching.module.js';
export { respelledKeys, splitSpellings } from './spellings.js';
export type { BatchOptions } from './batch-options.js';
