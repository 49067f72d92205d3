import { Injectable } from '@nestjs/common';
import { Scope } from '../../lifecycle/index.js';

interface Load {
  readonly cache: string;
  readonly ids: readonly string[];
  readonly outer: Load | undefined;
}

/** The loads that the current work is part of. */
@Injectable()
export class LoadScope extends Scope<Load> {
  constructor() {
    super();
  }

  /** Refuses a load that would wait for itself. */
  async load<T>(cache: string, ids: readonly string[], work: () => Promise<T>): Promise<T> {
    for (let load = this.current; load; load = load.outer) {
      const loading = new Set(load.cache === cache ? load.ids : []);
      if (ids.some((id) => loading.has(id))) {
        throw new Error(
          `A loader of the cache "${cache}" reads the key that it is loading. ` +
            'Have it call a method that is not cached.',
        );
      }
    }
    return this.run({ cache, ids, outer: this.current }, work);
  }
}
