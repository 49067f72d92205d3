import { Injectable } from '@nestjs/common';
import { perTurn } from '../../lifecycle/index.js';
import { SharedStore } from '../shared/shared-store.js';
import { foldId, TAGS } from '../tags/tags.js';
import { type Eviction, merge } from './eviction.js';
import { InvalidationLog, type LogPosition } from './invalidation-log.js';
import { RedisFailures } from './redis-failures.js';

/** Removes entries from L2, and tells every instance to remove them from its L1. */
@Injectable()
export class Publisher {
  /** Resolves once no instance can answer with the entries. Concurrent calls share round trips. */
  readonly publishAndWait = perTurn(async (evictions: Eviction[]) =>
    this.log.acknowledged(await this.failures.retryBriefly(() => this.publish(evictions))),
  );

  constructor(
    private readonly store: SharedStore,
    private readonly log: InvalidationLog,
    private readonly failures: RedisFailures,
  ) {}

  /** Rejects if Redis fails, after which this instance caches nothing until it has swept. */
  publish(evictions: readonly Eviction[]): Promise<LogPosition> {
    const merged = merge(evictions.map(withFoldedIds));
    const ofKeys = merged.filter(({ cache }) => cache !== TAGS);
    // L2 goes first, or an instance could refill L1 from the old entry.
    return this.failures.watch(this.store.remove(ofKeys).then(() => this.log.append(merged)));
  }
}

/** An entry whose key is in its folded form has no tag for the other spellings, so it is named too. */
export function withFoldedIds(eviction: Eviction): Eviction {
  const { cache, ids } = eviction;
  return cache === TAGS || !ids ? eviction : { ...eviction, ids: [...ids, ...ids.map(foldId)] };
}
