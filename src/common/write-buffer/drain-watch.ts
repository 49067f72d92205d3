import { setTimeout as sleep } from 'node:timers/promises';
import { precedes } from './drain-plan.js';
import type { Shard } from './shard.js';

const POLL_MS = 25;

interface Waiter {
  readonly id: string;
  readonly release: () => void;
}

/**
 * Tells callers when their entries have left a shard, whichever instance drained them. Entries
 * leave in order, so one look at the shard's first id serves every caller.
 */
export class DrainWatch {
  private readonly waiters = new Set<Waiter>();
  private isPolling = false;

  constructor(
    private readonly shard: Shard,
    private readonly shutdown: AbortSignal,
  ) {}

  /** Resolves when the entry has gone, the time is up, or the app begins to shut down. */
  until(id: string, timeoutMs: number): Promise<void> {
    return new Promise((resolve) => {
      const release = () => {
        clearTimeout(timer);
        this.waiters.delete(waiter);
        resolve();
      };
      const waiter = { id, release };
      const timer = setTimeout(release, timeoutMs);
      this.waiters.add(waiter);
      if (!this.isPolling) void this.poll();
    });
  }

  private async poll(): Promise<void> {
    this.isPolling = true;
    while (this.waiters.size > 0) {
      await sleep(POLL_MS);
      // Taken first: the reply says nothing of entries that are appended after it was asked for.
      const waiters = [...this.waiters];
      const backlog = await this.shard.peek().catch(() => undefined);
      for (const { id, release } of waiters) {
        const isGone = backlog && (!backlog.firstId || precedes(id, backlog.firstId));
        if (isGone || this.shutdown.aborted) release();
      }
    }
    this.isPolling = false;
  }
}
