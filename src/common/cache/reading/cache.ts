import { performance } from 'node:perf_hooks';
import { type Database, isOutage } from '../../database/index.js';
import {
  type Fallbacks,
  type Loads,
  PendingLoad,
  type SharedWork,
} from '../../resilience/index.js';
import type { KnownIds } from '../bloom/known-ids.js';
import type { CacheMetrics } from '../cache-metrics.js';
import type { CacheDefinition } from '../define-cache.js';
import { CachedValue } from '../cached-value.js';
import { ValueCodec } from '../../encoding/index.js';
import { entryId } from '../entry-id.js';
import type { Eviction } from '../invalidation/eviction.js';
import type { LocalLease } from '../invalidation/local-lease.js';
import { type LocalEntry, LocalStore, RECHECK_MS } from '../local/local-store.js';
import type { SharedStore } from '../shared/shared-store.js';
import { DirectLoads } from './direct-loads.js';
import { Flight, type LoadValues, type Outcome, type Source } from './flight.js';
import { Loader } from './loader.js';
import { PendingReads } from './pending-reads.js';
import { SharedLoads } from './shared-loads.js';

/** How long after it expired an entry may still stand in while MySQL is away. */
const GRACE_MS = 60 * 60 * 1000;

export interface CacheServices {
  readonly database: Database;
  readonly fallbacks: Fallbacks;
  readonly lease: LocalLease;
  readonly loads: Loads;
  readonly sharedWork: SharedWork;
  readonly store: SharedStore;
}

/** The id of each key, with what its source needs to load it. */
export type Wanted = ReadonlyMap<string, unknown>;

/** One cache in one app: what memory can answer, and who is already fetching the rest. */
export class Cache {
  readonly local: LocalStore;
  private readonly pending = new PendingReads();
  private readonly direct: DirectLoads;
  private readonly shared: SharedLoads;

  constructor(
    readonly definition: CacheDefinition,
    readonly metrics: CacheMetrics,
    readonly knownIds: KnownIds | undefined,
    private readonly services: CacheServices,
  ) {
    const { database, store, lease } = services;
    const { entities } = database;
    const codec = new ValueCodec({
      subject: `A value of the cache "${definition.name}"`,
      entities,
    });
    const loader = new Loader(definition.name, codec, metrics, services);
    this.local = new LocalStore(definition);
    this.direct = new DirectLoads(loader, metrics.joined, definition.loadTimeoutMs);
    this.shared = new SharedLoads(definition, {
      database,
      store,
      codec,
      loader,
      metrics,
      direct: this.direct,
    });
    lease.onLoss(() => this.forget({}));
  }

  /** Whose entries the caller reads and evicts. */
  get tenant(): string | undefined {
    return this.definition.isScoped ? this.services.sharedWork.tenant : undefined;
  }

  /** True inside a transaction or another load, where the caller must `bypass` the cache. */
  stepsAside(tenant: string | undefined): boolean {
    return this.services.database.needsPrimary || !this.services.sharedWork.mayShare(tenant);
  }

  /** The hot path: nothing to wait for, and without a tenant no allocation. */
  peek(tenant: string | undefined, keyId: string): CachedValue | undefined {
    const now = performance.now();
    if (!this.services.lease.covers(now) || this.stepsAside(tenant)) return undefined;
    return this.fromMemory(entryId(tenant, keyId), keyId, now);
  }

  /** Calls the method for this caller alone. */
  bypass<T>(keyIds: readonly string[], call: () => Promise<T>): Promise<T> {
    const { database, loads } = this.services;
    const ids = keyIds.map((keyId) => entryId(this.tenant, keyId));
    return database.withinTransaction(() => loads.ofEntries(this.definition.name, ids, call));
  }

  /** A value for each of `wanted`, in order. */
  async read(
    tenant: string | undefined,
    wanted: Wanted,
    load: LoadValues,
  ): Promise<readonly unknown[]> {
    const { sharedWork, fallbacks } = this.services;
    const outcomes = await this.outcomesOf(wanted, { load, origin: sharedWork.originIn(tenant) });
    if (outcomes.some(({ fellBack }) => fellBack)) fallbacks.note();
    return outcomes.map(({ value }) => value.get());
  }

  evict(eviction: Omit<Eviction, 'cache'>): void {
    this.forget(eviction);
    if (!eviction.ids) this.knownIds?.discard();
    else for (const id of eviction.ids) this.knownIds?.add(id);
  }

  private forget(eviction: Omit<Eviction, 'cache'>): void {
    this.local.evict(eviction);
    this.pending.evict(eviction);
  }

  private fromMemory(id: string, keyId: string, now: number): CachedValue | undefined {
    const entry = this.local.get(id);
    if (entry && now < entry.freshUntil) return this.hit(entry);
    if (entry || !this.knownIds?.rulesOut(keyId, now)) return undefined;
    this.metrics.bloomRefusals.add();
    return CachedValue.NOT_FOUND;
  }

  private hit(entry: LocalEntry): CachedValue {
    entry.hits++;
    this.metrics.localHits.add();
    return entry.value;
  }

  private async outcomesOf(wanted: Wanted, source: Source): Promise<Outcome[]> {
    const { lease, database } = this.services;
    if (lease.isConnected && !lease.covers(performance.now())) await lease.confirmed();
    return Promise.all(
      database.detached(() =>
        lease.isConnected ? this.throughTiers(wanted, source) : this.withoutRedis(wanted, source),
      ),
    );
  }

  private throughTiers(wanted: Wanted, source: Source): Promise<Outcome>[] {
    const now = performance.now();
    const launched: Flight[] = [];
    const outcomes = [...wanted].map(([keyId, input]) => {
      const id = entryId(source.origin.tenant, keyId);
      const again = async () => (await this.outcomesOf(new Map([[keyId, input]]), source))[0]!;
      const fetch = () => this.join(id, again) ?? this.launch(new Flight(id, input), launched);
      const value = this.fromMemory(id, keyId, now) ?? this.whileRefreshing(id, now, fetch);
      return value ? Promise.resolve({ value, fellBack: false }) : fetch();
    });
    if (launched.length > 0) void this.shared.start(launched, source);
    return outcomes;
  }

  private withoutRedis(wanted: Wanted, source: Source): Promise<Outcome>[] {
    const { tenant } = source.origin;
    const flights = [...wanted].map(([keyId, input]) => new Flight(entryId(tenant, keyId), input));
    this.direct.start(flights, source);
    return flights.map(({ promise }) => promise);
  }

  private whileRefreshing(id: string, now: number, fetch: () => Promise<Outcome>) {
    const entry = this.local.get(id);
    if (!entry || now >= entry.expiresAt) return undefined;
    entry.freshUntil = Math.min(now + RECHECK_MS, entry.expiresAt);
    fetch().catch(() => {});
    return this.hit(entry);
  }

  /** Not past `loadTimeout`, since that load may never end. The caller then reads `again`. */
  private join(id: string, again: () => Promise<Outcome>): Promise<Outcome> | undefined {
    const read = this.pending.get(id);
    if (!read || read.isOverdue) return undefined;
    this.metrics.joined.add();
    return read.join().then((outcome) => outcome ?? again());
  }

  private launch(flight: Flight, launched: Flight[]): Promise<Outcome> {
    const { id } = flight;
    const outcome: Promise<Outcome> = flight.promise.then(
      (result) => {
        const { value, lifetime } = result;
        if (this.pending.end(id, read) && lifetime) this.local.keep(id, value, lifetime);
        return result;
      },
      (error: unknown) => {
        this.pending.end(id, read);
        return this.expiredInsteadOf(error, id);
      },
    );
    const read = new PendingLoad(outcome, this.definition.loadTimeoutMs);
    this.pending.set(id, read);
    launched.push(flight);
    return outcome;
  }

  private expiredInsteadOf(error: unknown, id: string): Outcome {
    const entry = isOutage(error) ? this.local.get(id) : undefined;
    if (!entry?.value.isFound || performance.now() > entry.expiresAt + GRACE_MS) throw error;
    this.metrics.servedExpired.add();
    return { value: entry.value, fellBack: true };
  }
}
