import { Injectable } from '@nestjs/common';
import { cacheMetrics } from '../../common/cache/cache-metrics.js';
import { FollowedTables } from '../../common/cache/dependencies/followed-tables.js';
import type { CacheDefinition } from '../../common/cache/index.js';
import { EvictedTags } from '../../common/cache/tags/evicted-tags.js';
import { Metrics } from '../../common/observability/index.js';
import { Fallbacks, Loads, SharedWork } from '../../common/resilience/index.js';
import { CheckedCache, type CheckedCacheServices } from './checked-cache.js';
import { CountedTransactions } from './counted-transactions.js';

/** Stands in for `CacheFactory`, and keeps the caches that it has built. */
@Injectable()
export class CheckedCacheFactory {
  private readonly built = new Map<string, CheckedCache>();
  private readonly services: CheckedCacheServices;

  constructor(
    private readonly metrics: Metrics,
    evictedTags: EvictedTags,
    fallbacks: Fallbacks,
    loads: Loads,
    sharedWork: SharedWork,
    transactions: CountedTransactions,
  ) {
    // There is no schema to look columns up in, and no Redis that remembers more evictions.
    const followed = new FollowedTables();
    const log = { validate: () => Promise.resolve(undefined) };
    this.services = { evictedTags, fallbacks, followed, loads, log, sharedWork, transactions };
  }

  create(definition: CacheDefinition): CheckedCache {
    const { name } = definition;
    const cache = new CheckedCache(definition, cacheMetrics(this.metrics, name), this.services);
    this.built.set(name, cache);
    return cache;
  }

  named(name: string): CheckedCache | undefined {
    return this.built.get(name);
  }
}
