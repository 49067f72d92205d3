import type { Fallbacks, Loads, SharedWork } from '../../resilience/index.js';
import { CachedValue } from '../cached-value.js';
import type { CacheMetrics } from '../cache-metrics.js';
import type { ValueCodec } from '../../encoding/index.js';
import type { Flight, Outcome, Source } from './flight.js';

export interface Loaded extends Outcome {
  readonly bytes: Buffer;
}

interface LoaderServices {
  readonly fallbacks: Fallbacks;
  readonly loads: Loads;
  readonly sharedWork: SharedWork;
}

/** Asks one cache's methods for values. */
export class Loader {
  constructor(
    private readonly cache: string,
    private readonly codec: ValueCodec,
    private readonly metrics: CacheMetrics,
    private readonly services: LoaderServices,
  ) {}

  async load(flights: readonly Flight[], source: Source): Promise<Map<Flight, Loaded>> {
    const { loads, fallbacks, sharedWork } = this.services;
    this.metrics.loads.add(flights.length);
    const ids = flights.map(({ id }) => id);
    const inputs = flights.map(({ input }) => input);
    const { value: values, fellBack } = await sharedWork.run([source.origin], () =>
      fallbacks.watch(() => loads.ofEntries(this.cache, ids, () => source.load(inputs))),
    );
    return new Map(
      flights.map((flight, index) => {
        // Callers get what the bytes decode to, so that a miss and a hit cannot differ.
        const bytes = this.codec.encode(values[index]);
        return [flight, { bytes, value: CachedValue.decode(bytes, this.codec), fellBack }];
      }),
    );
  }
}
