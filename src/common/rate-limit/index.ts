export * from './client-address.js';
export * from './define-rate-limit.js';
export * from './rate-limit.decorator.js';
export * from './rate-limit.module.js';
export * from './rate-limits.js';
