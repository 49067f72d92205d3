import type { CachedValue } from '../../common/cache/cached-value.js';
import type { CacheDefinition } from '../../common/cache/index.js';
import type { Eviction } from '../../common/cache/invalidation/eviction.js';
import { TenantIndex } from '../../common/cache/local/tenant-index.js';
import type { Loaded } from '../../common/cache/reading/loader.js';
import type { Stamp } from '../../common/cache/tags/stamp.js';
import type { Stamps } from '../../common/cache/tags/stamps.js';

interface Entry {
  readonly value: CachedValue;
  readonly stamp: Stamp | undefined;
  readonly hasExpired: () => boolean;
}

/** One cache's entries. */
export class MemoryEntries {
  /** An eviction removes a key's slot, so a load that it overtook fills a slot that nobody reads. */
  private readonly slots = new Map<string, { entry?: Entry }>();
  private readonly tenants = new TenantIndex();

  constructor(
    private readonly definition: CacheDefinition,
    private readonly stamps: Stamps,
  ) {}

  get(id: string): CachedValue | undefined {
    const entry = this.slots.get(id)?.entry;
    if (!entry || entry.hasExpired()) return undefined;
    return !entry.stamp || this.stamps.isSurelyValid(entry.stamp) ? entry.value : undefined;
  }

  /** Call it before a load. The function that it returns keeps the load's result. */
  beginFill(id: string): (loaded: Loaded) => void {
    const slot = this.slots.get(id) ?? {};
    this.slots.set(id, slot);
    this.tenants.add(id);
    return ({ value, stamp, ttlMs, fellBack }) => {
      // The earliest time at which production may load again, so that no test depends on chance.
      const { fixedTtlMs, refreshAfterMs } = this.definition;
      const hasExpired = expiryAfter(Math.min(ttlMs, fixedTtlMs, refreshAfterMs));
      if (!fellBack) slot.entry = { value, stamp, hasExpired };
    };
  }

  evict(eviction: Eviction): void {
    for (const id of this.tenants.evictedBy(eviction, this.slots.keys())) {
      this.slots.delete(id);
      this.tenants.delete(id);
    }
  }

  holdsAny(eviction: Eviction): boolean {
    return this.tenants.evictedBy(eviction, this.slots.keys()).some((id) => this.get(id));
  }
}

/**
 * Fake timers may move either clock without the other, so both are read, from the globals that they
 * replace. A clock that has gone back was swapped for another, and the entry's age is then unknown.
 */
function expiryAfter(ms: number): () => boolean {
  const [date, uptime] = [Date.now(), performance.now()];
  return () => [Date.now() - date, performance.now() - uptime].some((age) => age < 0 || age >= ms);
}
