import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../../database/index.js';
import { PeriodicTasks, Shutdown } from '../../lifecycle/index.js';
import { Metrics } from '../../observability/index.js';
import { CacheRegistry } from '../cache-registry.js';
import { FollowedTables } from '../dependencies/followed-tables.js';
import { LocalLease } from '../invalidation/local-lease.js';
import { KnownIds } from './known-ids.js';

const BYTES = {
  name: 'cache_bloom_bytes',
  help: 'Size of the bloom filter; 0 while it is not in use.',
};

/** Gives each cache with `table.bloom` its filter, and keeps that built. */
@Injectable()
export class BloomFilters {
  constructor(
    private readonly caches: CacheRegistry,
    private readonly database: DatabaseAdapter,
    private readonly followed: FollowedTables,
    private readonly lease: LocalLease,
    private readonly tasks: PeriodicTasks,
    private readonly shutdown: Shutdown,
    private readonly metrics: Metrics,
  ) {}

  start(): void {
    const { database, followed, lease } = this;
    for (const cache of this.caches.all()) {
      const { name, bloom } = cache.definition;
      if (!bloom) continue;
      const knownIds = (cache.knownIds = new KnownIds(bloom, { database, followed, lease }));
      this.metrics.gauge({ ...BYTES, labels: { cache: name } }, () => knownIds.bytesInUse);
      this.tasks.schedule(`bloom filter of ${name}`, '500ms', () =>
        knownIds.maintain(this.shutdown.signal),
      );
    }
  }
}
