import { groupBy } from '../../lists/index.js';
import { PendingLoad } from '../../resilience/index.js';
import type { CacheMetrics } from '../cache-metrics.js';
import type { KeyFetch, Source } from './key-fetch.js';
import type { Loader } from './loader.js';

interface Waiting {
  readonly fetch: KeyFetch;
  /** The read that asked for this key. The waiting keys of one read are loaded together. */
  readonly call: { readonly source: Source };
}

/**
 * Loads keys while Redis is unavailable. Evictions do not arrive then, so a load that has begun may
 * predate a write, and a new caller must not join it. Callers share the next load instead. So each
 * key has one load running and at most one waiting, which bounds the database's work.
 */
export class DirectLoads {
  /** The keys that are being loaded, each with the load that waits to follow, if there is one. */
  private readonly busy = new Map<string, Waiting | undefined>();

  constructor(
    private readonly loader: Loader,
    private readonly metrics: CacheMetrics,
    private readonly loadTimeoutMs: number,
  ) {}

  start(fetches: readonly KeyFetch[], source: Source): void {
    const call = { source };
    const free: KeyFetch[] = [];
    for (const fetch of fetches) {
      const next = this.busy.get(fetch.id);
      if (next) {
        this.metrics.joined.add();
        next.fetch.promise.then(fetch.resolve, fetch.reject);
      } else if (this.busy.has(fetch.id)) {
        this.busy.set(fetch.id, { fetch, call });
      } else {
        this.busy.set(fetch.id, undefined);
        free.push(fetch);
      }
    }
    if (free.length > 0) void this.send(free, source);
  }

  private async send(fetches: readonly KeyFetch[], source: Source): Promise<void> {
    this.metrics.loads.add(fetches.length);
    const loading = this.loader.load(fetches, source).then(
      (results) => results.forEach((loaded, fetch) => fetch.resolve(loaded)),
      (error: unknown) => fetches.forEach((fetch) => fetch.reject(error)),
    );
    // A load that hangs must not hold up the next for ever.
    await new PendingLoad(loading, this.loadTimeoutMs).join();
    const waiting = fetches.flatMap(({ id }) => this.busy.get(id) ?? []);
    for (const { id } of fetches) this.busy.delete(id);
    for (const [call, group] of groupBy(waiting, (next) => next.call)) {
      const next = group.map(({ fetch }) => fetch);
      this.start(next, call.source);
    }
  }
}
