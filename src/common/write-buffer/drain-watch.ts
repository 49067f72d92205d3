import { setTimeout as sleep } from 'node:timers/promises';
import { precedes } from './stream-id.js';
import type { Shard } from './shard.js';

const POLL_MS = 25;
/** Every so many polls check each id, since an operator can delete an entry from mid-stream. */
const CHECK_EACH_ID_EVERY = 20;

interface Waiter {
  readonly id: string;
  readonly release: () => void;
}

/**
 * Tells callers when their entries have left a shard, whichever instance drained them. Entries are
 * drained in order, so polling the shard's first id is enough to answer every caller.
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
      // Copy the waiters before the query, whose reply says nothing about entries appended later.
      const waiters = [...this.waiters];
      const ids = waiters.map(({ id }) => id);
      const asking =
        polls % CHECK_EACH_ID_EVERY ? this.drainedAmong(ids) : this.shard.missingAmong(ids);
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
