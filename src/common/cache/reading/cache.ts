import { performance } from 'node:perf_hooks';
import { type Database, isOutage } from '../../database/index.js';
import type { Fallbacks, Loads } from '../../resilience/index.js';
import type { KnownIds } from '../bloom/known-ids.js';
import type { CacheMetrics } from '../cache-metrics.js';
import type { CacheDefinition } from '../define-cache.js';
import { CachedValue } from '../cached-value.js';
import { type Class, ValueCodec } from '../../encoding/index.js';
import type { LocalLease } from '../invalidation/local-lease.js';
import { LocalStore, RECHECK_MS } from '../local/local-store.js';
import { FILL_LEASE_MS } from '../shared/entry-scripts.js';
import type { SharedStore } from '../shared/shared-store.js';
import { DirectLoads } from './direct-loads.js';
import { Flight, type Outcome, type Source } from './flight.js';
import { Loader } from './loader.js';
import { SharedLoads } from './shared-loads.js';

/** How long after it expired an entry may still stand in while MySQL is away. */
const GRACE_MS = 60 * 60 * 1000;

export interface CacheServices {
  readonly database: Database;
  readonly fallbacks: Fallbacks;
  readonly lease: LocalLease;
  readonly loads: Loads;
  readonly store: SharedStore;
  readonly entities: readonly Class[];
}

/** Each entry's id, with what its source needs to load it. */
export type Wanted = ReadonlyMap<string, unknown>;

interface SharedFlight {
  readonly startedAt: number;
  readonly outcome: Promise<Outcome>;
}

/** One cache in one app: what memory can answer, and who is already fetching the rest. */
export class Cache {
  readonly local: LocalStore;
  /** An eviction takes a flight out of here, after which nobody joins it and L1 does not keep it. */
  private readonly flights = new Map<string, SharedFlight>();
  private readonly direct: DirectLoads;
  private readonly shared: SharedLoads;

  constructor(
    readonly definition: CacheDefinition,
    readonly metrics: CacheMetrics,
    readonly knownIds: KnownIds | undefined,
    private readonly services: CacheServices,
  ) {
    const { database, store, entities, lease } = services;
    const codec = new ValueCodec({
      subject: `A value of the cache "${definition.name}"`,
      entities,
    });
    const loader = new Loader(definition.name, codec, metrics, services);
    this.local = new LocalStore(definition);
    this.direct = new DirectLoads(loader, metrics.joined);
    this.shared = new SharedLoads(definition, {
      database,
      store,
      codec,
      loader,
      metrics,
      direct: this.direct,
    });
    lease.onLoss(() => this.forget());
  }

  /** The hot path: no allocation, and nothing to wait for. */
  peek(id: string): CachedValue | undefined {
    const { lease, database } = this.services;
    const now = performance.now();
    if (!lease.covers(now) || database.needsPrimary) return undefined;
    return this.fromMemory(id, now);
  }

  /** A value for each of `wanted`, in order. */
  async read(wanted: Wanted, source: Source): Promise<readonly unknown[]> {
    const { lease, database, loads, fallbacks } = this.services;
    if (database.needsPrimary) {
      return loads.ofEntries(this.definition.name, [...wanted.keys()], () =>
        source([...wanted.values()]),
      );
    }
    if (lease.isConnected && !lease.covers(performance.now())) await lease.confirmed();
    const pending = database.detached(() =>
      lease.isConnected ? this.throughTiers(wanted, source) : this.withoutRedis(wanted, source),
    );
    const outcomes = await Promise.all(pending);
    if (outcomes.some(({ fellBack }) => fellBack)) fallbacks.note();
    return outcomes.map(({ value }) => value.get());
  }

  /** With no ids, the whole cache. */
  evict(ids: readonly string[] | undefined): void {
    if (!ids) {
      this.knownIds?.discard();
      return this.forget();
    }
    for (const id of ids) {
      this.local.delete(id);
      this.flights.delete(id);
      this.knownIds?.add(id);
    }
  }

  private forget(): void {
    this.local.clear();
    this.flights.clear();
  }

  private fromMemory(id: string, now: number): CachedValue | undefined {
    const entry = this.local.get(id);
    if (entry && now < entry.freshUntil) {
      entry.hits++;
      this.metrics.localHits.add();
      return entry.value;
    }
    if (entry || !this.knownIds?.rulesOut(id, now)) return undefined;
    this.metrics.bloomRefusals.add();
    return CachedValue.NOT_FOUND;
  }

  private throughTiers(wanted: Wanted, source: Source): Promise<Outcome>[] {
    const now = performance.now();
    const launched: Flight[] = [];
    const outcomes = [...wanted].map(([id, input]) => {
      const fetch = () => this.join(id, now) ?? this.launch(new Flight(id, input), now, launched);
      const value = this.fromMemory(id, now) ?? this.whileRefreshing(id, now, fetch);
      return value ? Promise.resolve({ value, fellBack: false }) : fetch();
    });
    if (launched.length > 0) void this.shared.start(launched, source);
    return outcomes;
  }

  private withoutRedis(wanted: Wanted, source: Source): Promise<Outcome>[] {
    const flights = [...wanted].map(([id, input]) => new Flight(id, input));
    this.direct.start(flights, source);
    return flights.map(({ promise }) => promise);
  }

  private whileRefreshing(id: string, now: number, fetch: () => Promise<Outcome>) {
    const entry = this.local.get(id);
    if (!entry || now >= entry.expiresAt) return undefined;
    entry.freshUntil = Math.min(now + RECHECK_MS, entry.expiresAt);
    fetch().catch(() => {});
    return this.fromMemory(id, now);
  }

  /** Not one that has outlived its fill lease, since it may never end. */
  private join(id: string, now: number): Promise<Outcome> | undefined {
    const flight = this.flights.get(id);
    if (!flight || now - flight.startedAt > FILL_LEASE_MS) return undefined;
    this.metrics.joined.add();
    return flight.outcome;
  }

  private launch(flight: Flight, startedAt: number, launched: Flight[]): Promise<Outcome> {
    const { id } = flight;
    const land = () => this.flights.get(id)?.outcome === outcome && this.flights.delete(id);
    const outcome: Promise<Outcome> = flight.promise.then(
      (result) => {
        if (land() && result.lifetime) this.local.keep(id, result.value, result.lifetime);
        return result;
      },
      (error: unknown) => {
        land();
        return this.expiredInsteadOf(error, id);
      },
    );
    this.flights.set(id, { startedAt, outcome });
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
