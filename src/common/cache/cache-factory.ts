import { Injectable } from '@nestjs/common';
import { EntityClasses } from '../encoding/index.js';
import { Metrics } from '../observability/index.js';
import { Fallbacks, Loads, SharedWork } from '../resilience/index.js';
import { TransactionContext } from '../transactions/index.js';
import { cacheMetrics } from './cache-metrics.js';
import type { CacheDefinition } from './define-cache.js';
import { FollowedTables } from './dependencies/followed-tables.js';
import { InvalidationLog } from './invalidation/invalidation-log.js';
import { LocalLease } from './invalidation/local-lease.js';
import { RedisFailures } from './invalidation/redis-failures.js';
import { Outbox } from './outbox/outbox.js';
import { Cache, type CacheServices } from './reading/cache.js';
import { SharedStore } from './shared/shared-store.js';
import { EvictedTags } from './tags/evicted-tags.js';

/** Builds this app's cache for a definition, with its metrics. */
@Injectable()
export class CacheFactory {
  private readonly services: CacheServices;

  constructor(
    private readonly followed: FollowedTables,
    private readonly outbox: Outbox,
    private readonly metrics: Metrics,
    entities: EntityClasses,
    evictedTags: EvictedTags,
    failures: RedisFailures,
    fallbacks: Fallbacks,
    lease: LocalLease,
    loads: Loads,
    log: InvalidationLog,
    sharedWork: SharedWork,
    store: SharedStore,
    transactions: TransactionContext,
  ) {
    const work = { fallbacks, loads, sharedWork, transactions };
    this.services = { ...work, entities, evictedTags, failures, followed, lease, log, store };
  }

  create(definition: CacheDefinition): Cache {
    this.followed.assertCanAdd(definition);
    const { metrics } = this;
    const { name } = definition;
    const cache = new Cache(definition, cacheMetrics(metrics, name), this.services);
    const labels = { cache: name };
    metrics.gauge(
      { name: 'cache_entries', help: 'Entries in L1.', labels },
      () => cache.local.size,
    );
    metrics.gauge(
      { name: 'cache_outbox_depth', help: 'Outbox rows that wait for a sweep.', labels },
      () => this.outbox.depthOf(name),
    );
    return cache;
  }
}
