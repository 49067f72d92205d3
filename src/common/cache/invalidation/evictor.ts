import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Database } from '../../database/index.js';
import { CacheRegistry } from '../cache-registry.js';
import { SharedStore } from '../shared/shared-store.js';
import { perTurn } from '../support/per-turn.js';
import { type Eviction, merge } from './eviction.js';
import { InvalidationLog, type LogPosition } from './invalidation-log.js';
import { LocalLease } from './local-lease.js';
import { Outbox } from './outbox.js';

export const DEFAULT_DELAY_MS = 500;
const RECONNECT_PATIENCE_MS = 1_000;
const RETRY_MS = 50;

/** Takes evictions from a transaction to every instance. */
@Injectable()
export class Evictor {
  private readonly pending = new WeakMap<object, Eviction[]>();
  private readonly publishAndWait = perTurn(async (evictions: Eviction[]) =>
    this.log.acknowledged(await this.publishPatiently(evictions)),
  );

  constructor(
    private readonly database: Database,
    private readonly outbox: Outbox,
    private readonly store: SharedStore,
    private readonly log: InvalidationLog,
    private readonly lease: LocalLease,
    private readonly caches: CacheRegistry,
  ) {}

  /** Runs `write` in a transaction, and evicts what it names before that transaction returns. */
  evictAfter<T>(
    write: () => Promise<T>,
    evictionOf: (result: T) => Eviction,
    delayMs = DEFAULT_DELAY_MS,
  ): Promise<T> {
    return this.database.transaction(async () => {
      const result = await write();
      const eviction = evictionOf(result);
      if (eviction.ids?.length === 0) return result;
      this.pendingOfTransaction().push(eviction);
      await this.outbox.add([eviction], delayMs);
      return result;
    });
  }

  /** Rejects if Redis fails, after which this instance keeps nothing until it has swept. */
  async publish(evictions: readonly Eviction[]): Promise<LogPosition> {
    const merged = merge(evictions);
    // L2 goes first, or an instance could refill L1 from the old entry.
    return this.lease.lostIfFails(this.store.remove(merged).then(() => this.log.append(merged)));
  }

  /** For `writeThrough`. A reload that fails leaves the entry to the next read. */
  async reload(evictions: readonly Eviction[]): Promise<void> {
    await Promise.allSettled(
      evictions.flatMap(({ cache, reload }) => (reload ? this.caches.warm(cache, reload) : [])),
    );
  }

  /**
   * A dropped connection is back in a moment, while the other instances go on answering from
   * memory. So a write holds on through an outage's first second, and only then leaves it to a sweep.
   */
  private async publishPatiently(evictions: readonly Eviction[]): Promise<LogPosition> {
    const startedAt = performance.now();
    for (;;) {
      try {
        return await this.publish(evictions);
      } catch (error) {
        const since = Math.min(startedAt, this.lease.lostAt);
        if (performance.now() - since > RECONNECT_PATIENCE_MS) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  private pendingOfTransaction(): Eviction[] {
    const transaction = this.database.transactionIdentity;
    const known = this.pending.get(transaction);
    if (known) return known;
    const evictions: Eviction[] = [];
    this.pending.set(transaction, evictions);
    this.database.evictAfterCommit(() => this.evictCommitted(evictions));
    return evictions;
  }

  private async evictCommitted(evictions: readonly Eviction[]): Promise<void> {
    const startedAt = performance.now();
    try {
      await this.publishAndWait(evictions);
    } catch {
      // The write stands, and its outbox row is the retry.
      return;
    }
    const seconds = (performance.now() - startedAt) / 1000;
    for (const name of new Set(evictions.map(({ cache }) => cache))) {
      this.caches.named(name)?.metrics.evictionWait.observe(seconds);
    }
    await this.reload(evictions);
  }
}
