import { entryId, parseEntryId } from '../entry-id.js';
import type { Eviction } from '../invalidation/eviction.js';

/** Knows which tenants have an entry under each key, so that a key can be evicted for all of them. */
export class TenantIndex {
  private readonly tenantsByKey = new Map<string, Set<string>>();

  add(id: string): void {
    const { tenant, keyId } = parseEntryId(id);
    if (tenant === undefined) return;
    this.tenantsByKey.set(keyId, (this.tenantsByKey.get(keyId) ?? new Set<string>()).add(tenant));
  }

  delete(id: string): void {
    const { tenant, keyId } = parseEntryId(id);
    if (tenant === undefined) return;
    const tenants = this.tenantsByKey.get(keyId);
    if (tenants?.delete(tenant) && tenants.size === 0) this.tenantsByKey.delete(keyId);
  }

  /** The ids of the entries that an eviction removes. `held` is the ids of all entries. */
  evictedBy({ ids, tenant }: Omit<Eviction, 'cache'>, held: Iterable<string>): string[] {
    if (!ids) {
      const isEvicted = (id: string) => (parseEntryId(id).tenant ?? tenant) === tenant;
      return tenant === undefined ? [...held] : [...held].filter(isEvicted);
    }
    return ids.flatMap((keyId) => {
      const tenants = tenant === undefined ? (this.tenantsByKey.get(keyId) ?? []) : [tenant];
      return [keyId, ...Array.from(tenants, (one) => entryId(one, keyId))];
    });
  }
}
