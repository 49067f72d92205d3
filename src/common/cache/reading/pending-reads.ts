import type { PendingLoad } from '../../resilience/index.js';
import type { Eviction } from '../invalidation/eviction.js';
import { TenantIndex } from '../local/tenant-index.js';
import type { FetchResult } from './key-fetch.js';

/**
 * The fetches that are under way, for other callers to join. An eviction removes its key's fetch
 * from here, so that no later caller joins that fetch and L1 does not keep its result.
 */
export class PendingReads {
  private readonly reads = new Map<string, PendingLoad<FetchResult>>();
  private readonly index = new TenantIndex();

  get(id: string): PendingLoad<FetchResult> | undefined {
    return this.reads.get(id);
  }

  set(id: string, read: PendingLoad<FetchResult>): void {
    this.reads.set(id, read);
    this.index.add(id);
  }

  /** Removes a finished fetch. Returns false if it was evicted or replaced meanwhile. */
  end(id: string, read: PendingLoad<FetchResult>): boolean {
    return this.reads.get(id) === read && this.delete(id);
  }

  evict(eviction: Omit<Eviction, 'cache'>): void {
    for (const id of this.index.evictedBy(eviction, this.reads.keys())) this.delete(id);
  }

  private delete(id: string): boolean {
    this.index.delete(id);
    return this.reads.delete(id);
  }
}
