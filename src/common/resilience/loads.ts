import { Injectable } from '@nestjs/common';
import { Scope } from '../lifecycle/index.js';

/** Work whose result a cache will keep. */
export interface Load {
  /** The entries that wait for it, back to the nearest batch. Beyond that, callers are mixed. */
  readonly entries: readonly { readonly cache: string; readonly ids: readonly string[] }[];
  /** The batchers that wait for it. */
  readonly batchers: ReadonlySet<object>;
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
    const { entries = [], batchers = new Set<object>() } = this.current ?? {};
    if (entries.some((outer) => outer.cache === cache && includesAll(ids, outer.ids))) {
      throw new Error(
        `A loader of the cache "${cache}" reads the key that it is loading. ` +
          'Have it call a method that is not cached.',
      );
    }
    return this.scope.run({ entries: [...entries, { cache, ids }], batchers }, work);
  }

  /** A batch is a load if any of its callers is, whichever of them happened to start it. */
  ofBatch<T>(batcher: object, callers: readonly Load[], work: () => Promise<T>): Promise<T> {
    if (callers.length === 0) return this.scope.leave(work);
    const batchers = new Set([batcher, ...callers.flatMap((caller) => [...caller.batchers])]);
    return this.scope.run({ entries: [], batchers }, work);
  }
}

function includesAll(ids: readonly string[], wanted: readonly string[]): boolean {
  const known = new Set(ids);
  return wanted.every((id) => known.has(id));
}
