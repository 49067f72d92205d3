import { Injectable } from '@nestjs/common';
import { DeclaredCaches } from '../../common/cache/declared-caches.js';
import type { Eviction } from '../../common/cache/invalidation/eviction.js';
import { Warmers } from '../../common/cache/warming/warmers.js';

/** Finds the readers for `writeThrough` when it needs them, since a test need not call `init()`. */
@Injectable()
export class LazyWarmers extends Warmers {
  constructor(private readonly declared: DeclaredCaches) {
    super();
  }

  override reload(evictions: readonly Eviction[]): Promise<void> {
    // A test may provide a writer without its cache's reader, which an app's start-up refuses.
    this.findAmong(this.declared.uses.filter(({ role }) => role.startsWith('reads')));
    return super.reload(evictions);
  }
}
