import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../../database/index.js';
import type { CacheMetrics } from '../cache-metrics.js';
import type { CacheDefinition } from '../define-cache.js';
import { CachedValue } from '../cached-value.js';
import type { ValueCodec } from '../../encoding/index.js';
import { FILL_LEASE_MS } from '../shared/entry-scripts.js';
import type { Claim, Fill, FillLease, SharedStore } from '../shared/shared-store.js';
import type { DirectLoads } from './direct-loads.js';
import { Flight, type Source } from './flight.js';
import type { Loaded, Loader } from './loader.js';

const LARGEST_VALUE_BYTES = 1024 * 1024;
const RENEWAL_MS = FILL_LEASE_MS / 3;
const JITTER = 1 / 6;
const FIRST_POLL_MS = 2;
const LONGEST_POLL_MS = 50;

interface Parts {
  readonly database: Database;
  readonly store: SharedStore;
  readonly codec: ValueCodec;
  readonly loader: Loader;
  readonly direct: DirectLoads;
  readonly metrics: CacheMetrics;
}

/** Reads through L2, where a fill lease lets one caller in the fleet load while the rest wait. */
export class SharedLoads {
  constructor(
    private readonly definition: CacheDefinition,
    private readonly parts: Parts,
  ) {}

  /** Settles every flight, and never rejects. */
  async start(flights: readonly Flight[], source: Source): Promise<void> {
    const cache = this.definition.name;
    // A waiter that is passed over again and again takes the lease in the end.
    const patienceEnds = performance.now() + this.definition.loadTimeoutMs + LONGEST_POLL_MS;
    let requests = flights.map((flight) => ({ cache, id: flight.id, insists: false, flight }));
    for (let pause = FIRST_POLL_MS; ; pause = Math.min(pause * 2, LONGEST_POLL_MS)) {
      const askedAt = performance.now();
      const claims = await this.parts.store.claim(requests).catch(() => undefined);
      if (!claims) {
        const rest = requests.map(({ flight }) => flight);
        return this.parts.direct.start(rest, source);
      }
      const misses = new Map<Flight, FillLease>();
      const refreshes = new Map<Flight, FillLease>();
      requests = requests.flatMap((request) => {
        const { flight } = request;
        const claim = claims.get(request) as Claim;
        if (this.serve(flight, claim, askedAt)) {
          if (claim.lease) refreshes.set(refreshOf(flight), claim.lease);
        } else if (claim.lease) {
          misses.set(flight, claim.lease);
        } else {
          return { ...request, insists: claim.bytes !== undefined || askedAt > patienceEnds };
        }
        return [];
      });
      for (const leases of [misses, refreshes]) if (leases.size > 0) void this.fill(leases, source);
      if (requests.length === 0) return;
      await sleep(pause);
    }
  }

  /** False if there is no value, or none that can be read here. */
  private serve(flight: Flight, { bytes, ttlMs, freshMs }: Claim, askedAt: number): boolean {
    if (!bytes) return false;
    let value: CachedValue;
    try {
      value = CachedValue.decode(bytes, this.parts.codec);
    } catch {
      return false;
    }
    this.parts.metrics.sharedHits.add();
    const lifetime = { refreshAt: askedAt + freshMs, expiresAt: askedAt + ttlMs };
    flight.resolve({ value, fellBack: false, lifetime });
    return true;
  }

  private async fill(leases: ReadonlyMap<Flight, FillLease>, source: Source): Promise<void> {
    const { store, loader, metrics } = this.parts;
    const cache = this.definition.name;
    let failure: unknown;
    const stopRenewing = this.renew(leases);
    const results = await loader.load([...leases.keys()], source).catch((error: unknown) => {
      failure = error;
    });
    stopRenewing();
    const fills = [...leases].map(([flight, lease]) => {
      const loaded = results?.get(flight);
      const content = loaded && this.contentOf(loaded);
      return { cache, id: flight.id, lease, content, flight, loaded };
    });
    const sentAt = performance.now();
    const stored = await store.fill(fills).catch(() => undefined);
    for (const fill of fills) {
      const { flight, loaded, content } = fill;
      if (!loaded) {
        flight.reject(failure);
      } else if (content && stored?.get(fill)) {
        const lifetime = { refreshAt: sentAt + content.freshMs, expiresAt: sentAt + content.ttlMs };
        flight.resolve({ ...loaded, lifetime });
      } else {
        if (content && stored) metrics.rejectedFills.add();
        flight.resolve(loaded);
      }
    }
  }

  /** Keeps the leases while their load runs, and gives them up once it has run for `loadTimeout`. */
  private renew(leases: ReadonlyMap<Flight, FillLease>): () => void {
    const { store } = this.parts;
    const { name: cache, loadTimeoutMs } = this.definition;
    const held = () => [...leases].map(([{ id }, lease]) => ({ cache, id, lease }));
    const renewals = setInterval(() => void store.renew(held()).catch(() => {}), RENEWAL_MS);
    const timeout = setTimeout(() => {
      clearInterval(renewals);
      store.fill(held()).catch(() => {});
    }, loadTimeoutMs);
    renewals.unref();
    timeout.unref();
    return () => {
      clearInterval(renewals);
      clearTimeout(timeout);
    };
  }

  private contentOf({ bytes, value, fellBack }: Loaded): Fill['content'] {
    // Other instances may be writing to the successor of a primary that is read-only.
    if (fellBack || this.parts.database.isReadOnly) return undefined;
    if (bytes.length > LARGEST_VALUE_BYTES) {
      this.parts.metrics.oversized.add();
      return undefined;
    }
    const { ttlMs: foundTtlMs, notFoundTtlMs, refreshAfterMs } = this.definition;
    const ttlMs = value.isFound
      ? Math.floor(foundTtlMs * (1 + Math.random() * JITTER))
      : notFoundTtlMs;
    return { bytes, ttlMs, freshMs: Math.min(refreshAfterMs, ttlMs) };
  }
}

/** Nobody waits for it. It goes only to L2, where the lease guards it, and L1 finds it there. */
function refreshOf({ id, input }: Flight): Flight {
  const flight = new Flight(id, input);
  flight.promise.catch(() => {});
  return flight;
}
