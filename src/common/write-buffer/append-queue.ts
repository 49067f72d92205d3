import type { Entry } from './entry.js';

const MAX_BATCH = 500;
/** Not worth a second round trip. */
const SMALL_BATCH = 32;
/** Keeps a batch of large items well inside a command's time limit. */
const MAX_BATCH_BYTES = 1024 * 1024;

interface Call<Outcome> {
  readonly entry: Entry;
  readonly resolve: (outcome: Outcome) => void;
}

/**
 * Gathers one shard's appends into batches, with one in flight. It is not a `Batcher`, which holds
 * an AsyncLocalStorage open for each batch: on this path that would be nearly all of the time.
 */
export class AppendQueue<Outcome> {
  private readonly waiting: Call<Outcome>[] = [];
  private isBusy = false;

  /** @param send Never rejects, and gives an outcome for each entry, in order. */
  constructor(private readonly send: (entries: Entry[]) => Promise<Outcome[]>) {}

  get length(): number {
    return this.waiting.length;
  }

  push(entry: Entry): Promise<Outcome> {
    return new Promise((resolve) => {
      this.waiting.push({ entry, resolve });
      this.schedule();
    });
  }

  /** At the end of this turn of the event loop, so that requests read in it share a batch. */
  private schedule(): void {
    if (this.isBusy) return;
    this.isBusy = true;
    setImmediate(() => void this.flush());
  }

  /**
   * A crowd goes in two halves, and each batch leaves before the last one's callers go on. So Redis
   * works on one half while this process answers the other, and neither waits for its turn.
   */
  private async flush(): Promise<void> {
    let calls = this.take(Math.max(SMALL_BATCH, this.waiting.length / 2));
    while (calls.length > 0) {
      const outcomes = await this.send(calls.map(({ entry }) => entry));
      calls.forEach(({ resolve }, index) => resolve(outcomes[index]!));
      calls = this.take(MAX_BATCH);
    }
    this.isBusy = false;
  }

  private take(wanted: number): Call<Outcome>[] {
    const most = Math.min(wanted, MAX_BATCH);
    let bytes = 0;
    const end = this.waiting.findIndex(
      ({ entry }, index) => index >= most || (bytes += entry.body.length) > MAX_BATCH_BYTES,
    );
    return this.waiting.splice(0, end < 0 ? this.waiting.length : end);
  }
}
