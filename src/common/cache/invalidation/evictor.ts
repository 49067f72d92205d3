import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Database } from '../../database/index.js';
import { CacheRegistry } from '../cache-registry.js';
import type { CacheDefinition } from '../define-cache.js';
import { SharedStore } from '../shared/shared-store.js';
import { perTurn } from '../support/per-turn.js';
import { type Eviction, merge } from './eviction.js';
import { InvalidationLog, type LogPosition } from './invalidation-log.js';
import { LocalLease } from './local-lease.js';
import { type EvictionOf, nameable, namesAnything, noLongerNamed } from './naming.js';
import { Outbox } from './outbox.js';

export const DEFAULT_DELAY_MS = 500;
const RECONNECT_PATIENCE_MS = 1_000;
const RETRY_MS = 50;

/** What one transaction is to evict. */
interface Pending {
  readonly evictions: Eviction[];
  /** Those of writes that threw, which have no outbox row. */
  readonly afterThrow: Eviction[];
}

/** Takes evictions from a transaction to every instance. */
@Injectable()
export class Evictor {
  private readonly pending = new WeakMap<object, Pending>();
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

  tenantOf(cache: CacheDefinition): string | undefined {
    return this.caches.of(cache).tenant;
  }

  /**
   * Runs `write` in a transaction, and evicts what it names before that transaction returns. A write
   * that throws may have changed something all the same, so it evicts what its arguments name.
   */
  evictAfter<T>(
    write: () => Promise<T>,
    evictionOf: EvictionOf<T>,
    delayMs = DEFAULT_DELAY_MS,
  ): Promise<T> {
    const { database } = this;
    const isJoining = database.inTransaction;
    return database.transaction(async () => {
      const pending = this.pendingOfTransaction();
      const stepsBefore = database.stepsOutside;
      // The write may change its arguments, as by taking a list of ids apart.
      const namedBefore = nameable(evictionOf);
      let evictions: Eviction[] = [];
      try {
        const result = await write();
        const eviction = evictionOf(result);
        evictions = [eviction, ...noLongerNamed(namedBefore, evictionOf)].filter(namesAnything);
        pending.evictions.push(...evictions);
        await this.outbox.add(evictions, delayMs);
        if (eviction.reload) database.afterCommit(() => this.reload([eviction]));
        return result;
      } catch (error) {
        evictions = [...evictions, ...namedBefore, ...nameable(evictionOf)];
        pending.afterThrow.push(...evictions);
        throw error;
      } finally {
        // What it wrote outside is committed already, and the transaction may go on for long.
        if (isJoining && database.stepsOutside > stepsBefore) {
          await database.detached(() => this.publishOrStore(evictions, evictions));
        }
      }
    });
  }

  evict(eviction: Eviction): Promise<void> {
    return this.evictAfter(
      () => Promise.resolve(),
      () => eviction,
    );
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

  private pendingOfTransaction(): Pending {
    const transaction = this.database.transactionIdentity;
    const known = this.pending.get(transaction);
    if (known) return known;
    const pending = { evictions: [], afterThrow: [] };
    this.pending.set(transaction, pending);
    this.database.evictAfterTransaction((committed) => this.evictPending(pending, committed));
    return pending;
  }

  private evictPending({ evictions, afterThrow }: Pending, committed: boolean): Promise<void> {
    const all = [...evictions, ...afterThrow];
    // Only those of a write that has committed are in the outbox already.
    return this.publishOrStore(all, committed ? afterThrow : all);
  }

  /** If Redis fails, the outbox is the retry, so `unstored` is added to it. */
  private async publishOrStore(
    evictions: readonly Eviction[],
    unstored: readonly Eviction[],
  ): Promise<void> {
    if (evictions.length === 0) return;
    const startedAt = performance.now();
    try {
      await this.publishAndWait(evictions);
    } catch {
      return this.database.background(() => this.outbox.add(unstored, 0));
    }
    const seconds = (performance.now() - startedAt) / 1000;
    for (const name of new Set(evictions.map(({ cache }) => cache))) {
      this.caches.named(name)?.metrics.evictionWait.observe(seconds);
    }
  }
}
