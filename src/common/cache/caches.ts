import { Injectable } from '@nestjs/common';
import type { CacheDefinition } from './define-cache.js';

export interface HotKey {
  readonly cache: string;
  /** As text, in the form that `Caches.evict` takes. */
  readonly key: string;
  /** Recent reads on this instance. The count halves every minute. */
  readonly hits: number;
}

/** The app's caches, for the hottest routes and for operators. */
@Injectable()
export class Caches {
  /** L1's frozen value, `null` for "not found", or `undefined` if L1 cannot answer now. */
  peek<Key, Value>(_cache: CacheDefinition<Key, Value>, _key: Key): Value | null | undefined {
    return undefined;
  }

  names(): string[] {
    return [];
  }

  hottest(_limit: number): HotKey[] {
    return [];
  }

  /** Evicts one key on every instance, or with no key the whole cache. False for an unknown name. */
  evict(_name: string, _key?: string): Promise<boolean> {
    return Promise.resolve(false);
  }
}
