export { MysqlCacheModule, RedisOnlyCacheModule } from './cache.module.js';
export { Caches, type HotKey } from './caches.js';
export { CachedRead } from './decorators/cached-read.decorator.js';
export { DelayedEvict, type EvictOptions } from './decorators/delayed-evict.decorator.js';
export { WarmKeys } from './decorators/warm-keys.decorator.js';
export { type CacheDefinition, type CacheOptions, defineCache } from './define-cache.js';
export type { CacheTable, DependsOn, TableRow } from './dependencies/dependency.js';
export { WrittenRows } from './dependencies/written-rows.js';
export { CACHE_TABLES } from './mysql/migrations/index.js';
