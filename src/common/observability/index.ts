export * from './health.js';
export * from './metrics.js';
export * from './outage.js';
