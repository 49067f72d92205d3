import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Database } from '../database/index.js';
import { chunks } from '../lists/index.js';
import { Metrics } from '../observability/index.js';
import { Fallbacks, Loads, SharedWork } from '../resilience/index.js';
import { KnownIds } from './bloom/known-ids.js';
import { cacheMetrics } from './cache-metrics.js';
import type { CacheDefinition, CacheTable } from './define-cache.js';
import { LocalLease } from './invalidation/local-lease.js';
import { Outbox } from './invalidation/outbox.js';
import { Cache, type CacheServices } from './reading/cache.js';
import { SharedStore } from './shared/shared-store.js';

const KEYS_WARMED_AT_ONCE = 200;

export type Warmer = (keys: unknown[]) => Promise<unknown>;

export interface FollowedCache {
  readonly cache: string;
  readonly table: CacheTable<unknown>;
}

/** This app's caches, by name. */
@Injectable()
export class CacheRegistry {
  /** For each cache that has one, a reader that can be called with keys alone. */
  readonly warmers = new Map<string, Warmer>();
  /** The caches that name a table, as they were at start-up. */
  followed: readonly FollowedCache[] = [];
  /** Instances with the same such caches share a binlog follower. During a deploy there may be two. */
  followerName = '';

  private readonly caches = new Map<string, Cache>();
  private readonly services: CacheServices;

  constructor(
    database: Database,
    fallbacks: Fallbacks,
    lease: LocalLease,
    loads: Loads,
    sharedWork: SharedWork,
    store: SharedStore,
    private readonly outbox: Outbox,
    private readonly metrics: Metrics,
  ) {
    this.services = { database, fallbacks, lease, loads, sharedWork, store };
  }

  all(): Cache[] {
    return [...this.caches.values()];
  }

  named(name: string): Cache | undefined {
    return this.caches.get(name);
  }

  of(definition: CacheDefinition): Cache {
    const cache = this.caches.get(definition.name) ?? this.create(definition);
    if (cache.definition === definition) return cache;
    throw new Error(
      `Two caches are named "${definition.name}". Rename one, or if they are meant to be the ` +
        'same, call defineCache once and import its result in both places.',
    );
  }

  /** Fixes which tables are followed, once every decorated method has been seen. */
  seal(): void {
    this.followed = this.all().flatMap(({ definition: { name, table } }) =>
      table ? { cache: name, table } : [],
    );
    const pairs = this.followed.map(({ cache, table }) => `${cache} ${table.name}`);
    this.followerName = createHash('sha256').update(pairs.sort().join()).digest('hex').slice(0, 16);
  }

  /** Reads these keys, which loads those that are not cached. */
  async warm(name: string, keys: readonly unknown[]): Promise<void> {
    const warmer = this.warmers.get(name);
    if (!warmer) return;
    for (const part of chunks(keys, KEYS_WARMED_AT_ONCE)) await warmer(part);
  }

  private create(definition: CacheDefinition): Cache {
    const { name, table } = definition;
    const knownIds = table?.bloom ? new KnownIds(table, this.services) : undefined;
    const cache = new Cache(definition, cacheMetrics(this.metrics, name), knownIds, this.services);
    this.caches.set(name, cache);
    const labels = { cache: name };
    this.metrics.gauge(
      { name: 'cache_entries', help: 'Entries in L1.', labels },
      () => cache.local.size,
    );
    this.metrics.gauge(
      { name: 'cache_outbox_depth', help: 'Outbox rows that wait for a sweep.', labels },
      () => this.outbox.depthOf(name),
    );
    if (knownIds) {
      this.metrics.gauge(
        {
          name: 'cache_bloom_bytes',
          help: 'Size of the bloom filter; 0 while it is not in use.',
          labels,
        },
        () => knownIds.bytesInUse,
      );
    }
    return cache;
  }
}
