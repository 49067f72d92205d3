import { setTimeout as sleep } from 'node:timers/promises';
import { precedes } from './drain-plan.js';
import type { Shard } from './shard.js';

const POLL_MS = 25;
/** One poll in so many asks after each entry, since an operator can delete one out of turn. */
const THOROUGH_EVERY = 20;

interface Waiter {
  readonly id: string;
  readonly release: () => void;
}

/**
 * Tells callers when their entries have left a shard, whichever instance drained them. A drain
 * takes entries in order, so one look at the shard's first id serves every caller.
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
    for (let polls = 1; this.waiters.size > 0; polls++) {
      await sleep(POLL_MS);
      // Taken first: the reply says nothing of entries that are appended after it was asked for.
      const waiters = [...this.waiters];
      const ids = waiters.map(({ id }) => id);
      const asking = polls % THOROUGH_EVERY ? this.drainedAmong(ids) : this.shard.missingAmong(ids);
      const gone = await asking.catch(() => undefined);
      for (const { id, release } of waiters) {
        if (gone?.has(id) || this.shutdown.aborted) release();
      }
    }
    this.isPolling = false;
  }

  private async drainedAmong(ids: readonly string[]): Promise<Set<string>> {
    const { firstId } = await this.shard.peek();
    return new Set(ids.filter((id) => !firstId || precedes(id, firstId)));
  }
}
