import { groupBy } from '../../lists/index.js';
import type { Tally } from '../../observability/index.js';
import { PendingLoad } from '../../resilience/index.js';
import type { Flight, Source } from './flight.js';
import type { Loader } from './loader.js';

interface Waiting {
  readonly flight: Flight;
  /** Stands for the call that it came with, whose keys are loaded together. */
  readonly call: { readonly source: Source };
}

/**
 * Reads without Redis. With no word of writes, a caller can share only a load that has not been
 * sent yet. Each key has one load in flight and at most one waiting, which bounds MySQL's work.
 */
export class DirectLoads {
  /** The keys in flight, each with the load that follows it. */
  private readonly busy = new Map<string, Waiting | undefined>();

  constructor(
    private readonly loader: Loader,
    private readonly joined: Tally,
    private readonly loadTimeoutMs: number,
  ) {}

  start(flights: readonly Flight[], source: Source): void {
    const call = { source };
    const free: Flight[] = [];
    for (const flight of flights) {
      const next = this.busy.get(flight.id);
      if (next) {
        this.joined.add();
        next.flight.promise.then(flight.resolve, flight.reject);
      } else if (this.busy.has(flight.id)) {
        this.busy.set(flight.id, { flight, call });
      } else {
        this.busy.set(flight.id, undefined);
        free.push(flight);
      }
    }
    if (free.length > 0) void this.send(free, source);
  }

  private async send(flights: readonly Flight[], source: Source): Promise<void> {
    const loading = this.loader.load(flights, source).then(
      (results) => results.forEach((loaded, flight) => flight.resolve(loaded)),
      (error: unknown) => flights.forEach((flight) => flight.reject(error)),
    );
    // A load that hangs must not hold up the next for ever.
    await new PendingLoad(loading, this.loadTimeoutMs).join();
    const waiting = flights.flatMap(({ id }) => this.busy.get(id) ?? []);
    for (const { id } of flights) this.busy.delete(id);
    for (const [call, group] of groupBy(waiting, (next) => next.call)) {
      const next = group.map(({ flight }) => flight);
      this.start(next, call.source);
    }
  }
}
