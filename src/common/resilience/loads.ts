import { Injectable } from '@nestjs/common';
import { Scope } from '../lifecycle/index.js';

/** Work whose result a cache will keep. */
export interface Load {
  /**
   * The cache entries whose loaders have led to this work, outermost first. The list starts again
   * in a batch, which has several callers.
   */
  readonly entries: readonly { readonly cache: string; readonly ids: readonly string[] }[];
  /** Each is given the SQL that the work runs, for a cache that checks which tables it reads. */
  readonly statements: readonly Set<string>[];
}

/**
 * Tells the code that a cache's loader calls, at any depth, that its result will be cached, and so
 * must not come from a replica or another cache. A batch inherits this from its callers.
 */
@Injectable()
export class Loads {
  private readonly scope = new Scope<Load>();

  get current(): Load | undefined {
    return this.scope.current;
  }

  /**
   * Runs `work` as the load of these entries. It refuses a loader that reads every key that it is
   * loading, which would recurse for ever. A `many` loader may read some of them.
   */
  async ofEntries<T>(
    cache: string,
    ids: readonly string[],
    work: () => Promise<T>,
    collector?: Set<string>,
  ): Promise<T> {
    const { entries = [], statements = [] } = this.current ?? {};
    if (entries.some((outer) => outer.cache === cache && includesAll(ids, outer.ids))) {
      throw new Error(
        `A loader of the cache "${cache}" reads the key that it is loading. ` +
          'Have it call a method that is not cached.',
      );
    }
    return this.scope.run(
      {
        entries: [...entries, { cache, ids }],
        statements: collector ? [...statements, collector] : statements,
      },
      work,
    );
  }

  /** Runs a batch as a load, for those of its callers that are loads. */
  ofBatch<T>(callers: readonly Load[], work: () => Promise<T>): Promise<T> {
    const statements = [...new Set(callers.flatMap((load) => load.statements))];
    return this.scope.run({ entries: [], statements }, work);
  }
}

function includesAll(ids: readonly string[], wanted: readonly string[]): boolean {
  const known = new Set(ids);
  return wanted.every((id) => known.has(id));
}
