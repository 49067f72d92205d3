import { Injectable } from '@nestjs/common';
import { type OpenTransaction, TransactionContext } from '../../transactions/index.js';
import { CacheRegistry } from '../cache-registry.js';
import type { CacheDefinition } from '../define-cache.js';
import { Outbox } from '../outbox/outbox.js';
import { Warmers } from '../warming/warmers.js';
import type { Eviction } from './eviction.js';
import { type EvictionOf, namedByArguments, namesAnything, noLongerNamed } from './named-keys.js';
import { Publisher } from './publisher.js';

export const DEFAULT_DELAY_MS = 500;

export interface Write<Result> {
  readonly run: () => Promise<Result>;
  readonly evictionOf: EvictionOf<Result>;
  /**
   * An eviction that covers whatever `evictionOf` may return. Left out if the arguments alone name
   * the keys.
   */
  readonly atMost?: Eviction;
  /** Until the second delete. */
  readonly delayMs?: number;
}

/** What one transaction is to evict. */
interface Pending {
  readonly evictions: Eviction[];
  /** Those of writes that threw, which are not in the outbox. */
  readonly afterThrow: Eviction[];
}

/** Ties evictions to the transactions of their writes. */
@Injectable()
export class Evictor {
  private readonly pending = new WeakMap<object, Pending>();

  constructor(
    private readonly transactions: TransactionContext,
    private readonly outbox: Outbox,
    private readonly publisher: Publisher,
    private readonly caches: CacheRegistry,
    private readonly warmers: Warmers,
  ) {}

  tenantOf(cache: CacheDefinition): string | undefined {
    return this.caches.of(cache).tenant;
  }

  /**
   * Runs a write in a transaction, and evicts what it names before that transaction returns. A write
   * that throws may have changed something all the same, so it evicts what its arguments name.
   */
  evictAfter<T>({ run, evictionOf, atMost, delayMs = DEFAULT_DELAY_MS }: Write<T>): Promise<T> {
    const { transactions, outbox } = this;
    const isJoining = transactions.isOpen;
    return transactions.run(async (transaction) => {
      const pending = this.pendingOf(transaction);
      const mayBeVisible = transaction.watchForEarlyCommits();
      // Noted first, since the write may change its arguments, as by emptying a list of ids.
      const namedBefore = namedByArguments(evictionOf);
      let evictions: Eviction[] = [];
      try {
        for (const one of atMost ? [atMost] : namedBefore) await outbox.expect(transaction, one);
        const result = await run();
        // If `evictionOf` throws below, a write that cannot be rolled back must still be evicted.
        if (atMost && mayBeVisible()) evictions = [atMost];
        const eviction = evictionOf(result);
        evictions = [eviction, ...noLongerNamed(namedBefore, evictionOf)].filter(namesAnything);
        pending.evictions.push(...evictions);
        await outbox.add(evictions, delayMs);
        if (eviction.reload) transaction.afterCommit(() => this.warmers.reload([eviction]));
        return result;
      } catch (error) {
        evictions = [...evictions, ...namedBefore, ...namedByArguments(evictionOf)];
        pending.afterThrow.push(...evictions);
        throw error;
      } finally {
        // Others can see that write already, and the outer transaction may go on for a long time.
        if (isJoining && mayBeVisible()) {
          await transactions.detached(() => this.publishOrStore(evictions, evictions));
        }
      }
    });
  }

  evict(eviction: Eviction): Promise<void> {
    return this.evictAfter({ run: () => Promise.resolve(), evictionOf: () => eviction });
  }

  private pendingOf(transaction: OpenTransaction): Pending {
    const known = this.pending.get(transaction.identity);
    if (known) return known;
    const pending = { evictions: [], afterThrow: [] };
    this.pending.set(transaction.identity, pending);
    transaction.afterEnd((committed) => this.evictPending(pending, committed));
    return pending;
  }

  private evictPending({ evictions, afterThrow }: Pending, committed: boolean): Promise<void> {
    const all = [...evictions, ...afterThrow];
    // Only those of a write that has committed are in the outbox already.
    return this.publishOrStore(all, committed ? afterThrow : all);
  }

  /** If Redis fails, the outbox is the retry, so `unstored` is added to it. */
  async publishOrStore(
    evictions: readonly Eviction[],
    unstored: readonly Eviction[],
  ): Promise<void> {
    if (evictions.length === 0) return;
    const startedAt = performance.now();
    try {
      await this.publisher.publishAndWait(evictions);
    } catch {
      return this.outbox.retry(unstored);
    }
    const seconds = (performance.now() - startedAt) / 1000;
    for (const name of new Set(evictions.map(({ cache }) => cache))) {
      this.caches.named(name)?.metrics.evictionWait.observe(seconds);
    }
  }
}
