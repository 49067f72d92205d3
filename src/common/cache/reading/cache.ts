import { performance } from 'node:perf_hooks';
import { type EntityClasses, ValueCodec } from '../../encoding/index.js';
import {
  type Fallbacks,
  type Loads,
  PendingLoad,
  type SharedWork,
} from '../../resilience/index.js';
import { currentSpan, outsideTrace } from '../../tracing/index.js';
import type { TransactionContext } from '../../transactions/index.js';
import type { KnownIds } from '../bloom/known-ids.js';
import type { CacheMetrics } from '../cache-metrics.js';
import { HitSampler } from '../checking/hit-sampler.js';
import type { CacheDefinition } from '../define-cache.js';
import { CachedValue } from '../cached-value.js';
import { entryId } from '../entry-id.js';
import type { Eviction } from '../invalidation/eviction.js';
import type { LogPosition } from '../invalidation/invalidation-log.js';
import type { LocalLease } from '../invalidation/local-lease.js';
import type { RedisFailures } from '../invalidation/redis-failures.js';
import { type LocalEntry, LocalStore, RECHECK_MS } from '../local/local-store.js';
import type { SharedStore } from '../shared/shared-store.js';
import { mayCarryAny } from '../tags/may-carry.js';
import { type StampServices, Stamps } from '../tags/stamps.js';
import { DirectLoads } from './direct-loads.js';
import {
  KeyFetch,
  type LoadValues,
  type FetchResult,
  type Source,
  type Wanted,
} from './key-fetch.js';
import { Loader } from './loader.js';
import { PendingReads } from './pending-reads.js';
import { SharedEntries } from './shared-entries.js';
import { SharedLoads } from './shared-loads.js';
import { isWithinOutageGrace } from './stale-if-error.js';

export interface CacheServices extends StampServices {
  readonly entities: EntityClasses;
  readonly failures: RedisFailures;
  readonly fallbacks: Fallbacks;
  readonly lease: LocalLease;
  readonly loads: Loads;
  readonly sharedWork: SharedWork;
  readonly store: SharedStore;
  readonly transactions: TransactionContext;
}

/**
 * One cache in one app. It answers from L1 where it can, and otherwise joins or starts a fetch of
 * the key.
 */
export class Cache {
  readonly local: LocalStore;
  /** The bloom filter, for a cache with `table.bloom`. */
  knownIds: KnownIds | undefined;
  readonly sampler = new HitSampler();
  readonly stamps: Stamps;
  private readonly loader: Loader;
  private readonly pending = new PendingReads();
  private readonly direct: DirectLoads;
  private readonly shared: SharedLoads;
  private version = 0;

  constructor(
    readonly definition: CacheDefinition,
    readonly metrics: CacheMetrics,
    private readonly services: CacheServices,
  ) {
    const { transactions, store, failures, entities } = services;
    const codec = new ValueCodec({
      subject: `A value of the cache "${definition.name}"`,
      entities: entities.all,
    });
    const stamps = (this.stamps = new Stamps(definition, services));
    const loader = (this.loader = new Loader(definition, codec, stamps, services));
    this.local = new LocalStore(definition, codec);
    this.direct = new DirectLoads(loader, metrics, definition.loadTimeoutMs);
    this.shared = new SharedLoads(definition, {
      transactions,
      store,
      entries: new SharedEntries(definition, codec, stamps),
      stamps,
      loader,
      metrics,
      direct: this.direct,
    });
    store.open(definition.name);
    failures.onFailure(() => this.forget({}));
  }

  /** The current caller's tenant, or `undefined` if there is none or the cache is not scoped. */
  get tenant(): string | undefined {
    return this.definition.isScoped ? this.services.sharedWork.tenant : undefined;
  }

  /** True inside a transaction or another load, where the caller must `bypass` the cache. */
  mustBypass(tenant: string | undefined): boolean {
    return this.services.transactions.needsLatest || !this.services.sharedWork.mayShare(tenant);
  }

  /**
   * Returns the entry if L1 can answer now. Every hit runs this, so it awaits nothing, and without
   * a tenant allocates nothing.
   */
  peek(tenant: string | undefined, keyId: string): CachedValue | undefined {
    const now = performance.now();
    if (!this.services.lease.covers(now) || this.mustBypass(tenant)) return undefined;
    const id = entryId(tenant, keyId);
    if (this.sampler.isDue && this.local.has(id)) return void this.sampler.choose(id);
    return this.fromMemory(id, keyId, now);
  }

  /**
   * A number that rises with every eviction that may concern this cache. While it stays the same,
   * what was read after it was taken is as fresh as L1. `undefined` if L1 may not answer now.
   */
  versionAt(now: number): number | undefined {
    return this.services.lease.covers(now) ? this.version : undefined;
  }

  /** Calls the method for this caller alone. */
  async bypass<T>(keyIds: readonly string[], call: () => Promise<T>): Promise<T> {
    const { transactions, loads } = this.services;
    const ids = keyIds.map((keyId) => entryId(this.tenant, keyId));
    return transactions.within(() => loads.ofEntries(this.definition.name, ids, call));
  }

  /** A value for each of `wanted`, in order. */
  async read(
    tenant: string | undefined,
    wanted: readonly Wanted[],
    load: LoadValues,
  ): Promise<readonly unknown[]> {
    const results = await Promise.all(this.resultsOf(wanted, this.sourceOf(tenant, load)));
    return results.map((result) => this.valueOf(result));
  }

  readOne(tenant: string | undefined, wanted: Wanted, load: LoadValues): Promise<unknown> {
    const [result] = this.resultsOf([wanted], this.sourceOf(tenant, load));
    return result!.then((one) => this.valueOf(one));
  }

  evict(eviction: Omit<Eviction, 'cache'>): void {
    this.forget(eviction);
    if (!eviction.ids) this.knownIds?.discard();
    else for (const id of eviction.ids) this.knownIds?.add(id);
  }

  /** @param tags `undefined` for all. Fetches that are under way learn of it from their stamps. */
  evictTags(tags: readonly string[] | undefined): void {
    const { commonTags, declared } = this.definition;
    if (tags ? tags.some((tag) => commonTags.includes(tag)) : declared !== '') {
      this.version++;
      this.local.evict({});
      this.knownIds?.discard();
    } else if (tags) {
      if (mayCarryAny(this.definition, tags)) this.version++;
      this.local.evictTags(tags);
      this.knownIds?.addFromTags(tags);
    }
  }

  private forget(eviction: Omit<Eviction, 'cache'>): void {
    this.version++;
    this.local.evict(eviction);
    this.pending.evict(eviction);
  }

  private fromMemory(id: string, keyId: string, now: number): CachedValue | undefined {
    const entry = this.local.get(id);
    if (entry && now < entry.freshUntil) return this.hit(entry, id);
    if (entry || !this.knownIds?.rulesOut(keyId, now)) return undefined;
    this.metrics.bloomRefusals.add();
    return CachedValue.NOT_FOUND;
  }

  private hit(entry: LocalEntry, id: string): CachedValue {
    entry.hits++;
    this.metrics.localHits.add();
    return this.local.valueIn(entry, id);
  }

  private sourceOf(tenant: string | undefined, load: LoadValues): Source {
    return { load, origin: this.services.sharedWork.originIn(tenant), span: currentSpan() };
  }

  private valueOf({ value, fellBack }: FetchResult): unknown {
    if (fellBack) this.services.fallbacks.note();
    return value.get();
  }

  private resultsOf(wanted: readonly Wanted[], source: Source): Promise<FetchResult>[] {
    const { lease, transactions } = this.services;
    const begin = () =>
      transactions.detached(() =>
        lease.isConnected ? this.throughTiers(wanted, source) : this.withoutRedis(wanted, source),
      );
    if (!lease.isConnected || lease.covers(performance.now())) return begin();
    const begun = lease.confirmed().then(begin);
    return wanted.map(async (_, index) => (await begun)[index]!);
  }

  private throughTiers(wanted: readonly Wanted[], source: Source): Promise<FetchResult>[] {
    const now = performance.now();
    const launched: KeyFetch[] = [];
    const results = wanted.map((one) => {
      const id = entryId(source.origin.tenant, one.keyId);
      const again = () => this.resultsOf([one], source)[0]!;
      const start = () => this.join(id, again) ?? this.launch(new KeyFetch(id, one), launched);
      const value = this.fromMemory(id, one.keyId, now) ?? this.whileRefreshing(id, now, start);
      if (!value) return start();
      this.offerToChecker(id, one, value, source);
      return Promise.resolve({ value, fellBack: false });
    });
    if (launched.length > 0) void this.shared.start(launched, source);
    return results;
  }

  private withoutRedis(wanted: readonly Wanted[], source: Source): Promise<FetchResult>[] {
    const { tenant } = source.origin;
    const fetches = wanted.map((one) => new KeyFetch(entryId(tenant, one.keyId), one));
    this.direct.start(fetches, source);
    return fetches.map(({ promise }) => promise);
  }

  private whileRefreshing(id: string, now: number, refresh: () => Promise<FetchResult>) {
    const entry = this.local.get(id);
    if (!entry || now >= entry.expiresAt) return undefined;
    entry.freshUntil = Math.min(Math.floor(now + RECHECK_MS), entry.expiresAt);
    refresh().catch(() => {});
    return this.hit(entry, id);
  }

  /**
   * Joins the fetch of this key that is under way, if there is one. The caller reads `again` if
   * that outlasts `loadTimeout`, or if its value turns out to have been evicted before the caller
   * came.
   */
  private join(id: string, again: () => Promise<FetchResult>): Promise<FetchResult> | undefined {
    const read = this.pending.get(id);
    if (!read || read.isOverdue) return undefined;
    this.metrics.joined.add();
    const joinedAt = this.stamps.now;
    return read
      .join()
      .then((result) => (result && this.isValidAt(joinedAt, result) ? result : again()));
  }

  /** False if a tag of the result may have been evicted between its load and `position`. */
  private isValidAt(
    { epoch, sequence }: LogPosition,
    { stamp, unstampedAt }: FetchResult,
  ): boolean {
    const validAt = stamp?.validAt ?? unstampedAt;
    if (!validAt || (validAt.epoch === epoch && validAt.sequence >= sequence)) return true;
    return stamp !== undefined && this.stamps.isSurelyValid(stamp);
  }

  private offerToChecker(id: string, wanted: Wanted, value: CachedValue, source: Source): void {
    const listener = this.sampler.takeListenerOf(id);
    if (!listener) return;
    // The check is background work, and no part of the request whose hit it samples.
    const untraced = { origin: source.origin, load: outsideTrace(source.load) };
    const entry = this.local.get(id);
    listener({
      keyId: wanted.keyId,
      tenant: source.origin.tenant,
      value,
      loadAgain: async () =>
        [...(await this.loader.load([new KeyFetch(id, wanted)], untraced)).values()][0]!,
      isStillCached: () => entry !== undefined && this.local.get(id) === entry,
    });
  }

  private launch(fetch: KeyFetch, launched: KeyFetch[]): Promise<FetchResult> {
    const { id } = fetch;
    const fetched: Promise<FetchResult> = fetch.promise.then(
      (result) => {
        const { lifetime, stamp } = result;
        const isValid = this.pending.end(id, read) && (!stamp || this.stamps.isSurelyValid(stamp));
        if (isValid && lifetime) this.local.keep(id, result, lifetime);
        return result;
      },
      (error: unknown) => {
        this.pending.end(id, read);
        return this.expiredInsteadOf(error, id);
      },
    );
    const read = new PendingLoad(fetched, this.definition.loadTimeoutMs);
    this.pending.set(id, read);
    launched.push(fetch);
    return fetched;
  }

  private expiredInsteadOf(error: unknown, id: string): FetchResult {
    const entry = this.local.get(id);
    const expired = entry && { value: this.local.valueIn(entry, id), expiresAt: entry.expiresAt };
    if (!expired || !isWithinOutageGrace(this.definition, expired, error)) throw error;
    this.metrics.servedExpired.add();
    return { value: expired.value, fellBack: true };
  }
}
