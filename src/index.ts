export { BreakwaterModule } from './breakwater.module.js';
export * from './common/aggregation/index.js';
export { Batched, type BatchOptions } from './common/batching/index.js';
export * from './common/cache/index.js';
export * from './common/counting/index.js';
export * from './common/database/index.js';
export { CachedForDisplay, type DisplayCacheOptions } from './common/display-cache/index.js';
export {
  type BreakwaterOptions,
  type Duration,
  Periodic,
  Settings,
} from './common/lifecycle/index.js';
export * from './common/locking/index.js';
export { Health, Metrics } from './common/observability/index.js';
export * from './common/rate-limit/index.js';
export { RedisConnections, RedisScript } from './common/redis/index.js';
export { Fallbacks, UnavailableError } from './common/resilience/index.js';
export * from './common/write-buffer/index.js';
