import type { Fallbacks, Loads, SharedWork } from '../../resilience/index.js';
import { withLoadSpan } from '../../tracing/index.js';
import { CachedValue } from '../cached-value.js';
import type { CacheDefinition } from '../define-cache.js';
import type { ValueCodec } from '../../encoding/index.js';
import type { Stamps } from '../tags/stamps.js';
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
    private readonly stamps: Stamps,
    private readonly services: LoaderServices,
  ) {}

  async load(fetches: readonly KeyFetch[], source: Source): Promise<Map<KeyFetch, Loaded>> {
    const { stamps, definition } = this;
    const loadedAt = stamps.now;
    const statements = definition.declaresAllReads ? new Set<string>() : undefined;
    const { value: values, fellBack } = await this.call(fetches, source, statements);
    const isCovered = !statements || stamps.coverReads(statements);
    const results = new Map<KeyFetch, Loaded>();
    fetches.forEach((fetch, index) => {
      const { bytes, value, ttlMs } = this.encode(values[index]);
      const needsStamp = stamps.isNeededFor(fetch.wanted.keyId);
      const stamp =
        needsStamp && isCovered ? stamps.create(fetch.wanted, value.get(), loadedAt) : undefined;
      results.set(
        fetch,
        needsStamp && !stamp
          ? { bytes, value, fellBack, ttlMs: 0, unstampedAt: loadedAt }
          : { bytes, value, fellBack, ttlMs, stamp },
      );
    });
    return results;
  }

  private encode(returned: unknown) {
    const { codec, definition } = this;
    try {
      // Callers get what the bytes decode to, so that a miss and a hit cannot differ.
      const bytes = codec.encode(returned);
      const value = CachedValue.decode(bytes, codec);
      const ttlMs = value.isFound ? definition.ttlMsOf(value.get()) : definition.notFoundTtlMs;
      return { bytes, value, ttlMs };
    } catch (error) {
      refusalsOfValues.add(Object(error) as object);
      throw error;
    }
  }

  /** @param statements Collects the SQL that the loader runs. */
  private call(fetches: readonly KeyFetch[], source: Source, statements?: Set<string>) {
    const { load, origin, span } = source;
    const { name } = this.definition;
    const { loads, fallbacks, sharedWork } = this.services;
    const ids = fetches.map(({ id }) => id);
    const work = withLoadSpan(name, ids.length, span, () =>
      load(fetches.map(({ wanted }) => wanted)),
    );
    return sharedWork.run([origin], () =>
      fallbacks.watch(() => loads.ofEntries(name, ids, work, statements)),
    );
  }
}
