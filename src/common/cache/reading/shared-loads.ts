import { setTimeout as sleep } from 'node:timers/promises';
import type { TransactionContext } from '../../transactions/index.js';
import type { CacheMetrics } from '../cache-metrics.js';
import type { CacheDefinition } from '../define-cache.js';
import { FILL_LEASE_MS } from '../shared/entry-scripts.js';
import type { Claim, ClaimRequest, Fill, FillLease, SharedStore } from '../shared/shared-store.js';
import type { Stamps } from '../tags/stamps.js';
import type { DirectLoads } from './direct-loads.js';
import { KeyFetch, type Source } from './key-fetch.js';
import type { Loaded, Loader } from './loader.js';
import type { SharedEntries, SharedEntry } from './shared-entries.js';
import { isAnswer, isWithinStaleIfError } from './stale-if-error.js';

const LARGEST_VALUE_BYTES = 1024 * 1024;
const RENEWAL_MS = FILL_LEASE_MS / 3;
const FIRST_POLL_MS = 2;
const LONGEST_POLL_MS = 50;
/**
 * A value that is evicted during every load, or is never kept, reaches nobody who waits for it.
 * After this many such loads a waiter runs its own, and does not compete for the lease any longer.
 */
const MOST_LOADS_IN_VAIN = 2;

interface Request extends ClaimRequest {
  readonly fetch: KeyFetch;
  /** The holder of the lease whose load this request has been waiting for. */
  readonly waitsFor?: string;
  /** How many loads it has waited for that left it no value. */
  readonly inVain?: number;
}

/** A key that this caller is to load. */
interface Miss {
  readonly lease: FillLease;
  /** What Redis still holds for `staleIfError`. */
  readonly expired?: SharedEntry;
}

interface Parts {
  readonly transactions: TransactionContext;
  readonly store: SharedStore;
  readonly entries: SharedEntries;
  readonly stamps: Stamps;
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

  /** Settles every fetch, and never rejects. */
  async start(fetches: readonly KeyFetch[], source: Source): Promise<void> {
    const cache = this.definition.name;
    // A holder whose load hangs gives its lease up after this long. If it does not, it is taken by
    // force.
    const patienceEnds = performance.now() + this.definition.loadTimeoutMs + LONGEST_POLL_MS;
    let requests: Request[] = fetches.map((fetch) => ({
      cache,
      id: fetch.id,
      insists: false,
      fetch,
    }));
    for (let pause = FIRST_POLL_MS; ; pause = Math.min(pause * 2, LONGEST_POLL_MS)) {
      const askedAt = performance.now();
      const answers = await this.claim(requests, askedAt).catch(() => undefined);
      if (!answers) {
        const rest = requests.map(({ fetch }) => fetch);
        return this.parts.direct.start(rest, source);
      }
      const misses = new Map<KeyFetch, Miss>();
      const refreshes = new Map<KeyFetch, Miss>();
      requests = answers.flatMap(({ request, claim, reading }) => {
        const { fetch } = request;
        const { lease } = claim;
        const entry = typeof reading === 'string' ? undefined : reading;
        if (entry && entry.expiresAt >= askedAt) {
          this.parts.metrics.sharedHits.add();
          fetch.resolve({
            value: entry.value,
            bytes: entry.bytes,
            stamp: entry.stamp,
            fellBack: false,
            lifetime: entry,
          });
          if (lease) refreshes.set(refreshOf(fetch), { lease });
        } else if (
          entry &&
          hasEndedInVain(request, claim) &&
          isWithinStaleIfError(this.definition, entry)
        ) {
          this.serveExpired(fetch, entry);
          if (lease) refreshes.set(refreshOf(fetch), { lease });
        } else if (lease) {
          misses.set(fetch, { lease, expired: entry });
        } else {
          const inVain = (request.inVain ?? 0) + Number(hasEndedInVain(request, claim));
          const insists =
            reading === 'unreadable' || inVain >= MOST_LOADS_IN_VAIN || askedAt > patienceEnds;
          const discards = reading === 'evicted' ? claim.bytes : undefined;
          return { ...request, insists, discards, inVain, waitsFor: claim.heldBy };
        }
        return [];
      });
      for (const leases of [misses, refreshes]) if (leases.size > 0) void this.fill(leases, source);
      if (requests.length === 0) return;
      // Discarding a value leaves its lease free, so there is nothing to wait for.
      if (pause > FIRST_POLL_MS || requests.some(({ discards }) => !discards)) await sleep(pause);
    }
  }

  private async claim(requests: Request[], askedAt: number) {
    const { store, entries } = this.parts;
    const claims = await store.claim(requests);
    return Promise.all(
      requests.map(async (request) => {
        const claim = claims.get(request)!;
        const reading = await entries.read(claim, request.fetch.wanted.keyId, askedAt);
        return { request, claim, reading };
      }),
    );
  }

  private async fill(leases: ReadonlyMap<KeyFetch, Miss>, source: Source): Promise<void> {
    const { store, loader, metrics, stamps, transactions } = this.parts;
    const cache = this.definition.name;
    let failure: unknown;
    metrics.loads.add(leases.size);
    const stopRenewing = this.renew(leases);
    const results = await loader.load([...leases.keys()], source).catch((error: unknown) => {
      failure = error;
    });
    stopRenewing();
    const fills = [...leases].map(([fetch, { lease, expired }]) => {
      const loaded = results?.get(fetch);
      const content = loaded && this.contentOf(loaded);
      const supersedes = loaded ? !loaded.fellBack && !transactions.isReadOnly : isAnswer(failure);
      return { cache, id: fetch.id, lease, content, supersedes, fetch, loaded, expired };
    });
    const sentAt = performance.now();
    const stored = await store.fill(fills).catch(() => undefined);
    for (const fill of fills) {
      const { fetch, loaded, content, supersedes, expired } = fill;
      // Without its lease, the expired entry has been evicted meanwhile.
      const standIn = !loaded && !supersedes && stored?.get(fill) && expired;
      const isValid = standIn && (!standIn.stamp || stamps.isSurelyValid(standIn.stamp));
      if (isValid && isWithinStaleIfError(this.definition, standIn)) {
        this.serveExpired(fetch, standIn);
      } else if (!loaded) {
        fetch.reject(failure);
      } else if (content && stored?.get(fill)) {
        const lifetime = { refreshAt: sentAt + content.freshMs, expiresAt: sentAt + loaded.ttlMs };
        fetch.resolve({ ...loaded, lifetime });
      } else {
        if (content && stored) metrics.rejectedFills.add();
        fetch.resolve(loaded);
      }
    }
  }

  private serveExpired(fetch: KeyFetch, { value, stamp }: SharedEntry): void {
    this.parts.metrics.servedExpired.add();
    fetch.resolve({ value, stamp, fellBack: true });
  }

  /** Keeps the leases while their load runs, and gives them up once it has run for `loadTimeout`. */
  private renew(leases: ReadonlyMap<KeyFetch, Miss>): () => void {
    const { store } = this.parts;
    const { name: cache, loadTimeoutMs } = this.definition;
    const held = () => [...leases].map(([{ id }, { lease }]) => ({ cache, id, lease }));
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

  /** `undefined` if the value is not to be stored. */
  private contentOf(loaded: Loaded): Fill['content'] {
    const { transactions, entries, stamps, metrics } = this.parts;
    // A read-only primary may have been replaced, and then lacks the latest writes.
    if (loaded.fellBack || loaded.ttlMs === 0 || transactions.isReadOnly) return undefined;
    if (loaded.stamp && !stamps.isSurelyValid(loaded.stamp))
      return void metrics.rejectedFills.add();
    const content = entries.toContent(loaded);
    return content.bytes.length > LARGEST_VALUE_BYTES ? void metrics.oversized.add() : content;
  }
}

/**
 * Whether the load that the request waited for has ended. Had it succeeded, its value would be
 * here.
 */
function hasEndedInVain({ waitsFor }: Request, { heldBy, lease }: Claim): boolean {
  return waitsFor !== undefined && (heldBy !== waitsFor || lease !== undefined);
}

/**
 * A fetch for a background refresh, which no caller awaits. Its value goes only to L2, where the
 * fill lease guards it against evictions, and L1 reads it from there later.
 */
function refreshOf({ id, wanted }: KeyFetch): KeyFetch {
  const fetch = new KeyFetch(id, wanted);
  fetch.promise.catch(() => {});
  return fetch;
}
