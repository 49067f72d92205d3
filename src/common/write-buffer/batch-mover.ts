import type { Tally } from '../observability/index.js';
import type { WriteBuffer } from './define-write-buffer.js';
import { type Backlog, shares, spread } from './drain-plan.js';
import type { EntryWriter } from './entry-writer.js';
import type { Entry } from './entry.js';
import type { Slice } from './shard-reader.js';
import type { Shard } from './shard.js';

/**
 * How many entries triage may try as its control, from the batch and from later in the stream.
 * These limit the cost of an attempt while the drain method fails for every item.
 */
const CANDIDATES_IN_BATCH = 16;
const CANDIDATES_BEHIND = 8;
/**
 * Once a batch has failed for this many times `drainTimeout` with MySQL up, an error that looks
 * like an outage is probably caused by an item, and triage starts to look for that item.
 */
const STUCK_AFTER_TIMEOUTS = 2;

export interface ShardBacklog extends Backlog {
  readonly shard: Shard;
}

/**
 * Moves one batch of entries from Redis to MySQL: it reads them, commits them, and only then
 * removes them from Redis. So a failure at any step, or a second drain at the same time, can at
 * worst store an entry twice, which the drain method must tolerate.
 */
export class BatchMover<Item> {
  /** The next batch's size. It halves after a failure, in case the batch was too large or slow. */
  limit: number;
  /**
   * Set while batches keep failing although MySQL is up. `oldest` identifies their first entry, so
   * that a batch which starts with another entry restarts the timer.
   */
  private stuck: { readonly oldest: string; readonly since: number } | undefined;

  constructor(
    private readonly buffer: WriteBuffer<Item>,
    private readonly writer: EntryWriter,
    private readonly drained: Tally,
  ) {
    this.limit = buffer.maxBatch;
  }

  /** Call while MySQL is down, so that a real outage does not count as time spent stuck. */
  resetStuckTimer(): void {
    this.stuck = undefined;
  }

  async move(backlogs: readonly ShardBacklog[]): Promise<void> {
    const depths = backlogs.map(({ depth }) => depth);
    const counts = shares(depths, this.limit);
    const reads = backlogs.flatMap(({ shard, depth }, index) =>
      depth > 0 ? shard.reader.read(counts[index]!) : [],
    );
    try {
      const slices = await Promise.all(reads);
      const entries = slices.flatMap((slice) => slice.entries);
      if (entries.length === 0) return;
      const badCount = await this.write(
        entries.sort((a, b) => a.acceptedAt - b.acceptedAt),
        slices,
      );
      await Promise.all(slices.map((slice) => slice.remove()));
      // If triage found bad items, the earlier failures were not due to size, so restore the limit.
      const { maxBatch } = this.buffer;
      this.limit = badCount > 0 ? maxBatch : Math.min(this.limit * 2, maxBatch);
    } catch (error) {
      this.limit = Math.ceil(this.limit / 2);
      throw error;
    }
  }

  /** Returns how many of the entries became dead letters. */
  private async write(entries: readonly Entry[], slices: readonly Slice[]): Promise<number> {
    const { owner, key, acceptedAt } = entries[0]!;
    const oldest = JSON.stringify([owner, key, acceptedAt]);
    const stuck = this.stuck?.oldest === oldest ? this.stuck : undefined;
    const stuckMs = stuck ? performance.now() - stuck.since : 0;
    const { bad, fault } = await this.writer.writeBacklog(entries, {
      candidates: () => candidatesFor(entries, slices),
      distrustOutages: stuckMs > this.buffer.drainTimeoutMs * STUCK_AFTER_TIMEOUTS,
    });
    if (fault) {
      this.stuck = stuck ?? { oldest, since: performance.now() };
      throw fault.error;
    }
    this.drained.add(entries.length);
    return bad.size;
  }
}

/**
 * Yields candidates for triage's control. Every entry in the batch may be bad, so it also yields
 * some that come later in the stream.
 */
async function* candidatesFor(batch: readonly Entry[], slices: readonly Slice[]) {
  if (batch.length > 1) yield* spread(batch, CANDIDATES_IN_BATCH);
  const count = Math.ceil(CANDIDATES_BEHIND / slices.length);
  for (const slice of slices) yield* slice.sampleBehind(count);
}
