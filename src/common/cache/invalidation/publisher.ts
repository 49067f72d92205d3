import { Injectable } from '@nestjs/common';
import { SharedStore } from '../shared/shared-store.js';
import { perTurn } from '../support/per-turn.js';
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
    const merged = merge(evictions);
    // L2 goes first, or an instance could refill L1 from the old entry.
    return this.failures.watch(this.store.remove(merged).then(() => this.log.append(merged)));
  }
}
