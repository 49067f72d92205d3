import { Injectable } from '@nestjs/common';
import { type CacheDefinition, CacheRegistry } from '../cache/index.js';
import type { Invoke } from '../decorating/index.js';
import { type Duration, UnsettledWork } from '../lifecycle/index.js';
import { Fallbacks, SharedWork } from '../resilience/index.js';
import { TransactionContext } from '../transactions/index.js';
import { RecentResults } from './recent-results.js';

/** How long a result may be reused from this process's memory. */
export interface KeepOptions {
  /** The most that this adds to a result's age, counted from before the result was read. */
  readonly keepFor: Duration;
  /**
   * Any eviction from one of these caches drops all kept results, so what was read from them is as
   * fresh as the caches themselves.
   */
  readonly dependsOn?: readonly CacheDefinition[];
}

/** A map's entry with a number as its key, and a number or a constant as its value. */
const BYTES_PER_FIGURE = 96;

/** Keeps results for display in this process, for a moment. */
@Injectable()
export class DisplayMemory {
  /** A test's `settle(app)` drops every kept result, so that the next read shows what it did. */
  private timesSettled = 0;

  constructor(
    private readonly caches: CacheRegistry,
    private readonly transactions: TransactionContext,
    private readonly fallbacks: Fallbacks,
    private readonly sharedWork: SharedWork,
    unsettled: UnsettledWork,
  ) {
    unsettled.register(() => Promise.resolve(this.timesSettled++));
  }

  open<Key, Value>(keepForMs: number, dependsOn: readonly CacheDefinition[]) {
    const caches = dependsOn.map((definition) => this.caches.of(definition));
    return new RecentResults<Key, Value>(keepForMs, (now) => {
      if (this.transactions.needsLatest || this.sharedWork.tenant !== undefined) return undefined;
      // Each version only rises, so their sum changes whenever one of them does.
      let sum = this.timesSettled;
      for (const cache of caches) {
        const version = cache.versionAt(now);
        if (version === undefined) return undefined;
        sum += version;
      }
      return sum;
    });
  }

  /** Wraps a method from ids to a `Map` of figures, so that it is asked only for those not kept. */
  readerOf(invoke: Invoke, keepForMs: number, dependsOn: readonly CacheDefinition[]): Invoke {
    const recent = this.open<number, unknown>(keepForMs, dependsOn);
    return async (given) => {
      const period = recent.current();
      if (!period) return invoke(given);
      // Every id is set now, so that the result has the caller's order.
      const figures = new Map<number, unknown>();
      const misses: number[] = [];
      for (const id of given as number[]) {
        const figure = period.get(id);
        figures.set(id, figure);
        if (figure === undefined) misses.push(id);
      }
      if (misses.length === 0) return figures;

      const { value, fellBack } = await this.fallbacks.watch(() => invoke(misses));
      if (fellBack) this.fallbacks.note();
      for (const id of misses) {
        const figure = (value as Map<number, unknown>).get(id);
        if (figure === undefined) figures.delete(id);
        else figures.set(id, figure);
        if (figure !== undefined && !fellBack) period.keep(id, figure, BYTES_PER_FIGURE);
      }
      return figures;
    };
  }
}
