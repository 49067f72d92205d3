import type { DatabaseAdapter } from '../database/index.js';
import { type PeriodicTask, type PeriodicTasks, type Shutdown, Mutex } from '../lifecycle/index.js';
import type { Locks } from '../locking/index.js';
import { Outage, type Tally } from '../observability/index.js';
import { UnavailableError } from '../resilience/index.js';
import type { WriteBuffer } from './define-write-buffer.js';
import { type Backlog, msUntilDue, shares, spread, totalDepth } from './drain-plan.js';
import type { EntryWriter } from './entry-writer.js';
import type { Entry } from './entry.js';
import type { Shard, Slice } from './shard.js';

const CHECK_INTERVAL_MS = 500;
/**
 * The pause after catching up, or finding the lock taken. Without it a wave would keep a
 * transaction open all the time, which makes every `await` in the process dearer.
 */
const REST_MS = { least: 10, most: 250 };
const LOCK = { ttl: '3s' } as const;
/** With those from behind the batch, this bounds what an attempt costs while every item fails. */
const CANDIDATES_IN_BATCH = 16;
const CANDIDATES_BEHIND = 8;
/** For this many times `drainTimeout`, an error that blames a server is believed. */
const OUTAGE_PATIENCE = 2;

export interface DrainerServices {
  readonly database: DatabaseAdapter;
  readonly locks: Locks;
  readonly tasks: PeriodicTasks;
  readonly shutdown: Shutdown;
}

type Survey = (Backlog & { readonly shard: Shard })[];

/**
 * Moves entries from Redis to MySQL: read, commit, and only then remove. Whatever fails, and
 * however many run at once, the worst outcome is a replay. The lock only saves work.
 */
export class Drainer<Item> {
  private readonly outage: Outage;
  private readonly task: PeriodicTask;
  /** So that `drainAll` does not repeat the batch of a scheduled drain. */
  private readonly batches = new Mutex();
  private alarm: NodeJS.Timeout | undefined;
  private restingUntil = 0;
  /** Shrinks after a failure, so that a batch too large or too slow is not tried for ever. */
  private batchLimit: number;
  /** The oldest entry of the batches that have been failing while MySQL was up. */
  private stuck: { readonly oldest: string; readonly since: number } | undefined;

  constructor(
    private readonly buffer: WriteBuffer<Item>,
    private readonly shards: readonly Shard[],
    private readonly writer: EntryWriter,
    private readonly drained: Tally,
    private readonly services: DrainerServices,
  ) {
    const name = `The drain of "${buffer.name}"`;
    this.batchLimit = buffer.maxBatch;
    this.outage = new Outage(name);
    this.task = services.tasks.schedule(name, CHECK_INTERVAL_MS, () =>
      this.check().catch((error: unknown) => this.outage.begin(error)),
    );
    services.shutdown.on('finish', () => clearTimeout(this.alarm));
  }

  get isFailing(): boolean {
    return this.outage.active;
  }

  /** Call after an append, which may have made a drain due before the next check. */
  nudge(): void {
    if (this.isFailing || performance.now() < this.restingUntil) return;
    const { drainAt, drainAfterMs } = this.buffer;
    if (totalDepth(this.shards) >= drainAt) this.task.tick();
    else if (!this.alarm) this.checkIn(drainAfterMs);
  }

  /** Drains until nothing is left, due or not. */
  async drainAll(): Promise<void> {
    for (;;) {
      const survey = await Promise.all(this.shards.map(surveyOf));
      if (totalDepth(survey) === 0) return;
      await this.batches.run(() => this.drainBatch(survey));
    }
  }

  private async check(): Promise<void> {
    if (!(await this.surveyIfDue())) return this.outage.end();
    if (!this.services.database.isUp) {
      this.stuck = undefined;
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
      // The lock's Redis is down, or out of memory, which only draining can cure.
      await this.catchUp();
    }
    this.rest();
  }

  private async catchUp(lockLost?: AbortSignal): Promise<void> {
    const { shutdown } = this.services;
    while (!lockLost?.aborted) {
      const survey = await this.surveyIfDue();
      if (!survey) return;
      const isLast = totalDepth(survey) <= this.batchLimit;
      await this.batches.run(() => this.drainBatch(survey));
      this.outage.end();
      if (isLast || shutdown.signal.aborted) return;
    }
  }

  /** A shard that is away does not hold up the rest. */
  private async surveyIfDue(): Promise<Survey | undefined> {
    const survey = fulfilled(await Promise.allSettled(this.shards.map(surveyOf)));
    const wait = msUntilDue(survey, this.buffer);
    if (wait === 0) return survey;
    this.checkIn(wait);
    return undefined;
  }

  private rest(): void {
    const pause = Math.max(REST_MS.least, Math.min(this.buffer.drainAfterMs / 2, REST_MS.most));
    this.restingUntil = performance.now() + pause;
    this.checkIn(pause);
  }

  private checkIn(milliseconds: number): void {
    if (milliseconds >= CHECK_INTERVAL_MS) return;
    clearTimeout(this.alarm);
    this.alarm = setTimeout(() => {
      this.alarm = undefined;
      void this.task.runNow();
    }, milliseconds).unref();
  }

  private async drainBatch(survey: Survey): Promise<void> {
    const depths = survey.map(({ depth }) => depth);
    const counts = shares(depths, this.batchLimit);
    const reads = survey.flatMap(({ shard, depth }, index) =>
      depth > 0 ? shard.read(counts[index]!) : [],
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
      // If bad items were found, it was they and not the size that made earlier batches fail.
      const { maxBatch } = this.buffer;
      this.batchLimit = badCount > 0 ? maxBatch : Math.min(this.batchLimit * 2, maxBatch);
    } catch (error) {
      this.batchLimit = Math.ceil(this.batchLimit / 2);
      throw error;
    }
  }

  /** Gives the number of entries that became dead letters. */
  private async write(entries: readonly Entry[], slices: readonly Slice[]): Promise<number> {
    const { owner, key, acceptedAt } = entries[0]!;
    const oldest = JSON.stringify([owner, key, acceptedAt]);
    const stuck = this.stuck?.oldest === oldest ? this.stuck : undefined;
    const stuckMs = stuck ? performance.now() - stuck.since : 0;
    const { bad, fault } = await this.writer.writeBacklog(entries, {
      candidates: () => candidatesFor(entries, slices),
      distrustOutages: stuckMs > this.buffer.drainTimeoutMs * OUTAGE_PATIENCE,
    });
    if (fault) {
      this.stuck = stuck ?? { oldest, since: performance.now() };
      throw fault.error;
    }
    this.drained.add(entries.length);
    return bad.size;
  }
}

/** Entries that may show that the drain method works. The whole batch may be bad, so it looks past it. */
async function* candidatesFor(batch: readonly Entry[], slices: readonly Slice[]) {
  if (batch.length > 1) yield* spread(batch, CANDIDATES_IN_BATCH);
  const count = Math.ceil(CANDIDATES_BEHIND / slices.length);
  for (const slice of slices) yield* slice.sampleBehind(count);
}

async function surveyOf(shard: Shard): Promise<Survey[number]> {
  return { shard, ...(await shard.peek()) };
}

/** The values of those that succeeded. If none did, it throws the first one's error. */
function fulfilled<T>(results: PromiseSettledResult<T>[]): T[] {
  const values = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  if (values.length === 0) throw (results[0] as PromiseRejectedResult).reason;
  return values;
}
