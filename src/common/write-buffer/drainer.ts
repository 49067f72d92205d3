import type { DatabaseAdapter } from '../database/index.js';
import { type PeriodicTask, type PeriodicTasks, type Shutdown, Mutex } from '../lifecycle/index.js';
import type { Locks } from '../locking/index.js';
import { Outage, type Tally } from '../observability/index.js';
import { UnavailableError } from '../resilience/index.js';
import { BatchMover, type ShardBacklog } from './batch-mover.js';
import type { WriteBuffer } from './define-write-buffer.js';
import { msUntilDue, totalDepth } from './drain-plan.js';
import type { EntryWriter } from './entry-writer.js';
import type { Shard } from './shard.js';

const CHECK_INTERVAL_MS = 500;
/**
 * Bounds the pause after a drain, or after finding that another instance holds the lock. Without a
 * pause, steady appends would keep a transaction open all the time. Its AsyncLocalStorage would
 * then stay enabled, which makes every `await` in the process slower.
 */
const REST_MS = { least: 10, most: 250 };
const LOCK = { ttl: '3s' } as const;

export interface DrainerServices {
  readonly database: DatabaseAdapter;
  readonly locks: Locks;
  readonly tasks: PeriodicTasks;
  readonly shutdown: Shutdown;
}

/**
 * Decides when a buffer is drained. It takes a lock so that instances do not drain the same entries
 * at once, but only to save work: `BatchMover` is correct without the lock.
 */
export class Drainer<Item> {
  private readonly outage: Outage;
  private readonly task: PeriodicTask;
  /** Keeps `drainAll` and a scheduled drain from moving the same batch at the same time. */
  private readonly mutex = new Mutex();
  private readonly batches: BatchMover<Item>;
  private earlyCheck: NodeJS.Timeout | undefined;
  private restingUntil = 0;

  constructor(
    private readonly buffer: WriteBuffer<Item>,
    private readonly shards: readonly Shard[],
    writer: EntryWriter,
    drained: Tally,
    private readonly services: DrainerServices,
  ) {
    const name = `The drain of "${buffer.name}"`;
    this.batches = new BatchMover(buffer, writer, drained);
    this.outage = new Outage(name);
    this.task = services.tasks.schedule(name, CHECK_INTERVAL_MS, () =>
      this.check().catch((error: unknown) => this.outage.begin(error)),
    );
    services.shutdown.on('finish', () => clearTimeout(this.earlyCheck));
  }

  get isFailing(): boolean {
    return this.outage.active;
  }

  /** Call after an append, which may have made a drain due before the next check. */
  nudge(): void {
    if (this.isFailing || performance.now() < this.restingUntil) return;
    const { drainAt, drainAfterMs } = this.buffer;
    if (totalDepth(this.shards) >= drainAt) this.task.tick();
    else if (!this.earlyCheck) this.checkAfter(drainAfterMs);
  }

  /** Drains until the buffer is empty, without waiting for `drainAt` or `drainAfter`. */
  async drainAll(): Promise<void> {
    for (;;) {
      const backlogs = await Promise.all(this.shards.map(backlogOf));
      if (totalDepth(backlogs) === 0) return;
      await this.mutex.run(() => this.batches.move(backlogs));
    }
  }

  private async check(): Promise<void> {
    if (!(await this.backlogsIfDue())) return this.outage.end();
    if (!this.services.database.isUp) {
      this.batches.resetStuckTimer();
      throw new UnavailableError('unavailable', 'MySQL is down');
    }
    const { locks } = this.services;
    let hadLock = false;
    try {
      const drain = (lost: AbortSignal) => {
        hadLock = true;
        return this.catchUp(lost);
      };
      await locks.tryRun(`buffer:${this.buffer.name}`, drain, LOCK);
    } catch (error) {
      if (hadLock) throw error;
      // Drain without the lock. Its Redis is down, or is out of memory, which only draining fixes.
      await this.catchUp();
    }
    this.rest();
  }

  private async catchUp(lockLost?: AbortSignal): Promise<void> {
    const { shutdown } = this.services;
    while (!lockLost?.aborted) {
      const backlogs = await this.backlogsIfDue();
      if (!backlogs) return;
      const isLast = totalDepth(backlogs) <= this.batches.limit;
      await this.mutex.run(() => this.batches.move(backlogs));
      this.outage.end();
      if (isLast || shutdown.signal.aborted) return;
    }
  }

  /**
   * Returns the backlogs if a drain is due. Skips unavailable shards, so the others still drain.
   */
  private async backlogsIfDue(): Promise<ShardBacklog[] | undefined> {
    const backlogs = fulfilled(await Promise.allSettled(this.shards.map(backlogOf)));
    const wait = msUntilDue(backlogs, this.buffer);
    if (wait === 0) return backlogs;
    this.checkAfter(wait);
    return undefined;
  }

  private rest(): void {
    const pause = Math.max(REST_MS.least, Math.min(this.buffer.drainAfterMs / 2, REST_MS.most));
    this.restingUntil = performance.now() + pause;
    this.checkAfter(pause);
  }

  private checkAfter(milliseconds: number): void {
    if (milliseconds >= CHECK_INTERVAL_MS) return;
    clearTimeout(this.earlyCheck);
    this.earlyCheck = setTimeout(() => {
      this.earlyCheck = undefined;
      void this.task.runNow();
    }, milliseconds).unref();
  }
}

async function backlogOf(shard: Shard): Promise<ShardBacklog> {
  return { shard, ...(await shard.peek()) };
}

/** Returns the fulfilled values. If every promise rejected, throws the first error. */
function fulfilled<T>(results: PromiseSettledResult<T>[]): T[] {
  const values = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  if (values.length === 0) throw (results[0] as PromiseRejectedResult).reason;
  return values;
}
