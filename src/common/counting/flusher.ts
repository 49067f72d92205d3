import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { type PeriodicTask, PeriodicTasks, Shutdown, UnsettledWork } from '../lifecycle/index.js';
import { Health, Metrics } from '../observability/index.js';
import { RedisConnections } from '../redis/index.js';
import { ENTRIES_PER_CHECKPOINT } from './checkpoints.js';
import { isAnyCounterDefined } from './counter.js';
import { Intake } from './intake.js';
import { totalsUnknown } from './store/redis-reads.js';
import type { Writer } from './writer.js';
import { Writers } from './writers.js';

/** With a second in the display cache on top, a figure is still less than 2 s old. */
const FLUSH_EVERY = '500ms';
const CHECKPOINT_EVERY = '10s';
const TEND_EVERY = '250ms';
const SYNC_EVERY = '1s';
/** Long enough for a log to count as abandoned, and short enough for a request or a shutdown. */
const PATIENCE_MS = 4_000;
const PAUSE_MS = 50;

type Tasks = Record<'flush' | 'checkpoint' | 'tend', PeriodicTask>;

/** Decides when counts move on: from the log to Redis, and then to MySQL. */
@Injectable()
export class Flusher implements OnApplicationBootstrap {
  private tasks: Tasks | undefined;

  constructor(
    private readonly writers: Writers,
    private readonly periodic: PeriodicTasks,
    private readonly shutdown: Shutdown,
    private readonly unsettled: UnsettledWork,
    private readonly metrics: Metrics,
    private readonly redis: RedisConnections,
    private readonly intake: Intake,
    private readonly health: Health,
  ) {}

  /** Holds up the start briefly, so that what a crashed run acknowledged is in the first answer. */
  async onApplicationBootstrap(): Promise<void> {
    if (!isAnyCounterDefined()) return;
    const { directory } = this.writers;
    directory.assertWritable();
    const { tend, flush, checkpoint } = this.start();
    await tend.runNow();
    const atStart = directory.list();
    const isAnyInDoubt = () =>
      [...directory.list()].some(([folder, touchedAt]) => atStart.get(folder) === touchedAt);
    const isReady = () => this.writers.all.every(isInStep) && !isAnyInDoubt();
    await this.repeatUntil(isReady, async () => {
      await tend.runNow();
      // Not awaited: seeding a large table may outlast our patience.
      checkpoint.tick();
      await flush.runNow();
    });
    await flush.runNow();
  }

  /** Until this is called, counters cost the app nothing. */
  start(): Tasks {
    this.tasks ??= this.schedule();
    return this.tasks;
  }

  /** Flushes now, and gives whether Redis then shows all that the writer has logged so far. */
  show(writer: Writer): Promise<boolean> {
    const now = performance.now();
    const { flush } = this.start();
    return this.repeatUntil(
      () => writer.behindSince > now,
      () => flush.runNow(),
    );
  }

  private schedule(): Tasks {
    const { writers, periodic, shutdown } = this;
    const checkpoint = periodic.schedule('counter checkpoint', CHECKPOINT_EVERY, async () => {
      const joining = writers.all.filter((writer) => !writer.hasJoined);
      await writers.checkpoint();
      if (joining.some((writer) => writer.hasJoined)) void flush.runNow();
    });
    const flush: PeriodicTask = periodic.schedule('counter flush', FLUSH_EVERY, async () => {
      await writers.flush().finally(() => {
        if (writers.all.some((writer) => this.cannotWait(writer))) checkpoint.tick();
      });
    });
    const tend = periodic.schedule('counter log', TEND_EVERY, () => {
      if (writers.tend()) checkpoint.tick();
      return Promise.resolve();
    });
    periodic.schedule('counter log sync', SYNC_EVERY, () => writers.sync());

    this.unsettled.register(() => this.settle());
    shutdown.on('flush', () => flush.runNow());
    // Again once periodic work has stopped, since that may have counted too.
    shutdown.on('leave', () => this.finish());
    shutdown.on('close', () => writers.release());
    this.measure();
    return { flush, checkpoint, tend };
  }

  private cannotWait(writer: Writer): boolean {
    const isLong = writer.ledger.sealedEntries > ENTRIES_PER_CHECKPOINT;
    return this.redis.main.isUp && (isLong || !writer.hasJoined || writer !== this.writers.own);
  }

  private async settle(): Promise<void> {
    const { flush, checkpoint } = this.start();
    const isSettled = () => this.writers.all.every((each) => each.hasJoined && each.ledger.isEmpty);
    const settled = await this.repeatUntil(isSettled, async () => {
      await flush.runNow();
      await checkpoint.runNow();
    });
    // A writer that has only just joined again has yet to tell Redis that it has caught up.
    await flush.runNow();
    if (!settled) throw totalsUnknown();
  }

  private async finish(): Promise<void> {
    this.writers.resign();
    await this.repeatUntil(
      () => this.writers.all.length === 0,
      async () => {
        await this.writers.flush();
        await this.writers.checkpoint();
      },
    );
  }

  /** Gives up when patience runs out, or at once if Redis is down. */
  private async repeatUntil(isDone: () => boolean, attempt: () => Promise<void>): Promise<boolean> {
    const deadline = performance.now() + PATIENCE_MS;
    for (;;) {
      await attempt();
      if (isDone()) return true;
      if (!this.redis.main.isUp || performance.now() > deadline) return false;
      await sleep(PAUSE_MS);
    }
  }

  private measure(): void {
    const { metrics, writers, intake } = this;
    this.health.register('counters', () => ({
      status: writers.isBehind || intake.isFailing ? 'down' : 'up',
    }));
    metrics.gauge(
      {
        name: 'counter_flush_lag_seconds',
        help: 'Age of the oldest acknowledged increment that Redis lacks.',
      },
      () => writers.lagMs / 1000,
    );
    metrics.gauge(
      { name: 'counter_log_entries', help: 'Entries in the counter log that MySQL lacks.' },
      () =>
        writers.all.reduce((sum, { ledger }) => sum + ledger.open.size + ledger.sealedEntries, 0),
    );
  }
}

const isInStep = (writer: Writer) => writer.hasJoined && writer.behindSince === Infinity;
