import type { Fallbacks, Loads, SharedWork } from '../../resilience/index.js';
import { CachedValue } from '../cached-value.js';
import type { CacheMetrics } from '../cache-metrics.js';
import type { CacheDefinition } from '../define-cache.js';
import type { ValueCodec } from '../../encoding/index.js';
import type { KeyFetch, FetchResult, Source } from './key-fetch.js';
import { refusalsOfValues } from './stale-if-error.js';

export interface Loaded extends FetchResult {
  readonly bytes: Buffer;
  /** 0 if the value is not to be kept. */
  readonly ttlMs: number;
}

interface LoaderServices {
  readonly fallbacks: Fallbacks;
  readonly loads: Loads;
  readonly sharedWork: SharedWork;
}

/** Asks one cache's methods for values. */
export class Loader {
  constructor(
    private readonly definition: CacheDefinition,
    private readonly codec: ValueCodec,
    private readonly metrics: CacheMetrics,
    private readonly services: LoaderServices,
  ) {}

  async load(fetches: readonly KeyFetch[], source: Source): Promise<Map<KeyFetch, Loaded>> {
    const { loads, fallbacks, sharedWork } = this.services;
    this.metrics.loads.add(fetches.length);
    const ids = fetches.map(({ id }) => id);
    const inputs = fetches.map(({ input }) => input);
    const { value: values, fellBack } = await sharedWork.run([source.origin], () =>
      fallbacks.watch(() => loads.ofEntries(this.definition.name, ids, () => source.load(inputs))),
    );
    try {
      return new Map(
        fetches.map((fetch, index) => {
          // Callers get what the bytes decode to, so that a miss and a hit cannot differ.
          const bytes = this.codec.encode(values[index]);
          const value = CachedValue.decode(bytes, this.codec);
          const { notFoundTtlMs, ttlMsOf } = this.definition;
          const ttlMs = value.isFound ? ttlMsOf(value.get()) : notFoundTtlMs;
          return [fetch, { bytes, value, ttlMs, fellBack }];
        }),
      );
    } catch (error) {
      refusalsOfValues.add(Object(error) as object);
      throw error;
    }
  }
}
