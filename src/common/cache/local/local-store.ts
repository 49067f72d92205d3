import type { CacheDefinition } from '../define-cache.js';
import type { CachedValue } from '../cached-value.js';
import type { Eviction } from '../invalidation/eviction.js';
import type { Lifetime } from '../reading/key-fetch.js';
import { TagIndex } from '../tags/tag-index.js';
import { TenantIndex } from './tenant-index.js';
import { TinyLfu } from './tiny-lfu.js';

/** A larger value counts as several entries, so that `localSize` bounds memory too. */
const BYTES_PER_ENTRY = 8 * 1024;
const BYTES_PER_TAG = 128;
/** How often an entry that is due for a refresh looks for the new value in L2. */
export const RECHECK_MS = 200;

export interface LocalEntry {
  readonly value: CachedValue;
  readonly expiresAt: number;
  /**
   * Until this moment a read only returns the value, and starts no refresh. It is never after
   * `expiresAt`.
   */
  freshUntil: number;
  hits: number;
}

/** L1. An expired entry stays until it is evicted or pushed out, in case its loader fails. */
export class LocalStore extends TinyLfu<LocalEntry> {
  constructor(
    private readonly definition: CacheDefinition,
    private readonly tenants = new TenantIndex(),
    private readonly tags = new TagIndex(),
  ) {
    super(definition.localSize, {
      add: (id) => tenants.add(id),
      delete(id) {
        tenants.delete(id);
        tags.delete(id);
      },
    });
  }

  evict(eviction: Omit<Eviction, 'cache'>): void {
    for (const id of this.tenants.evictedBy(eviction, this.keys())) this.delete(id);
  }

  evictTags(tags: readonly string[]): void {
    for (const tag of tags) for (const id of this.tags.idsWith(tag)) this.delete(id);
  }

  keep(id: string, value: CachedValue, lifetime: Lifetime, tags: readonly string[] = []): void {
    const now = performance.now();
    const expiresAt = Math.min(lifetime.expiresAt, now + this.definition.localTtlMs);
    const refreshAt = lifetime.refreshAt > now ? lifetime.refreshAt : now + RECHECK_MS;
    const hits = (this.get(id)?.hits ?? 0) + 1;
    const entry = { value, expiresAt, freshUntil: Math.min(refreshAt, expiresAt), hits };
    this.set(id, entry, Math.ceil((value.bytes + tags.length * BYTES_PER_TAG) / BYTES_PER_ENTRY));
    // The entry may have been turned away at once.
    if (this.has(id)) this.tags.add(id, tags);
  }

  halveHits(): void {
    for (const [, entry] of this.entries()) entry.hits = Math.floor(entry.hits / 2);
  }
}
