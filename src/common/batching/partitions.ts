import type { BatchCall } from './batch-call.js';

/** Items in order of arrival, each with the calls that want it. */
export type Batch<Item, Value> = Map<Item, BatchCall<Item, Value>[]>;

/** The items that may share a batch. */
export interface Partition<Item, Value> {
  readonly tenant: string | undefined;
  readonly key: unknown;
  readonly waiting: Batch<Item, Value>;
  inFlight: number;
  scheduled: boolean;
  /**
   * How long its last two batches took. The wait is estimated from the faster, since one slow batch
   * says little about the next.
   */
  recentMs: [number, number];
}

/**
 * One batcher's partitions that have items waiting or running, by tenant and then by the key that
 * the `partition` option returned.
 */
export class Partitions<Item, Value> {
  private readonly byTenant = new Map<string | undefined, Map<unknown, Partition<Item, Value>>>();

  *[Symbol.iterator](): Iterator<Partition<Item, Value>> {
    for (const byKey of this.byTenant.values()) yield* byKey.values();
  }

  find(tenant: string | undefined, key: unknown): Partition<Item, Value> | undefined {
    return this.byTenant.get(tenant)?.get(key);
  }

  add(tenant: string | undefined, key: unknown): Partition<Item, Value> {
    const partition: Partition<Item, Value> = {
      tenant,
      key,
      waiting: new Map(),
      inFlight: 0,
      scheduled: false,
      recentMs: [0, 0],
    };
    const byKey = this.byTenant.get(tenant) ?? new Map<unknown, typeof partition>();
    this.byTenant.set(tenant, byKey.set(key, partition));
    return partition;
  }

  remove({ tenant, key }: Partition<Item, Value>): void {
    const byKey = this.byTenant.get(tenant);
    if (byKey?.delete(key) && byKey.size === 0) this.byTenant.delete(tenant);
  }
}
