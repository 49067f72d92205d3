import { Injectable } from '@nestjs/common';
import type { Eviction } from '../../common/cache/invalidation/eviction.js';
import { withFoldedIds } from '../../common/cache/invalidation/publisher.js';
import { EvictedTags } from '../../common/cache/tags/evicted-tags.js';
import { tagsEvictedBy } from '../../common/cache/tags/tags.js';
import { CheckedCacheFactory } from './checked-cache-factory.js';

/** Stands in for `Publisher` and `SharedStore`, and applies each eviction at once. */
@Injectable()
export class MemoryEvictions {
  constructor(
    private readonly caches: CheckedCacheFactory,
    private readonly tags: EvictedTags,
  ) {}

  publishAndWait(evictions: readonly Eviction[]): Promise<void> {
    for (const eviction of evictions.map(withFoldedIds)) {
      this.tags.record(this.tags.position.sequence + 1, tagsEvictedBy(eviction));
      this.caches.named(eviction.cache)?.entries.evict(eviction);
    }
    return Promise.resolve();
  }

  holdsAny(eviction: Eviction): Promise<boolean> {
    return Promise.resolve(this.caches.named(eviction.cache)?.entries.holdsAny(eviction) ?? false);
  }
}
