export * from './bulkhead.js';
export * from './callers.js';
export * from './expected-exception.js';
export * from './fallbacks.js';
export * from './loads.js';
export * from './pending-load.js';
export * from './shared-work.js';
export * from './unavailable.error.js';
