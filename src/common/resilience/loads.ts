import { Injectable } from '@nestjs/common';
import { Scope } from '../lifecycle/index.js';

/** Work whose result a cache will keep. */
export interface Load {
  /** The entries that wait for it, back to the nearest batch. Beyond that, callers are mixed. */
  readonly entries: readonly { readonly cache: string; readonly ids: readonly string[] }[];
}

/**
 * Tells work, however deep down, that a cache will keep its result, which therefore must not rest
 * on a replica or on another cache. It travels into a batch, as `Fallbacks` travels out of one.
 */
@Injectable()
export class Loads {
  private readonly scope = new Scope<Load>();

  get current(): Load | undefined {
    return this.scope.current;
  }

  /** Refuses a load that would call itself for ever. One of many may read some of its own keys. */
  async ofEntries<T>(cache: string, ids: readonly string[], work: () => Promise<T>): Promise<T> {
    const entries = this.current?.entries ?? [];
    if (entries.some((outer) => outer.cache === cache && includesAll(ids, outer.ids))) {
      throw new Error(
        `A loader of the cache "${cache}" reads the key that it is loading. ` +
          'Have it call a method that is not cached.',
      );
    }
    return this.scope.run({ entries: [...entries, { cache, ids }] }, work);
  }

  /** For a batch, which is a load if any of its callers is. */
  ofBatch<T>(work: () => Promise<T>): Promise<T> {
    return this.scope.run({ entries: [] }, work);
  }
}

function includesAll(ids: readonly string[], wanted: readonly string[]): boolean {
  const known = new Set(ids);
  return wanted.every((id) => known.has(id));
}
