import { Injectable } from '@nestjs/common';
import { type PeriodicTask, Shutdown, UnsettledWork } from '../../lifecycle/index.js';
import { RedisConnections } from '../../redis/index.js';
import { ActiveWriters } from '../active-writers.js';
import { totalsUnknown } from '../store/redis-reads.js';
import { retryBriefly } from './retry-briefly.js';

type Tasks = Record<'flush' | 'checkpoint', PeriodicTask>;

/** Moves every logged increment to Redis and MySQL now: at shutdown, and on a test's `settle()`. */
@Injectable()
export class ShutdownSteps {
  constructor(
    private readonly writers: ActiveWriters,
    private readonly redis: RedisConnections,
    private readonly shutdown: Shutdown,
    private readonly unsettled: UnsettledWork,
  ) {}

  register(tasks: Tasks): void {
    this.unsettled.register(() => this.settle(tasks));
    this.shutdown.on('flush', () => tasks.flush.runNow());
    // This flushes a second time, since periodic work that ended after `flush` may have counted.
    this.shutdown.on('leave', () => this.retireAllWriters());
    this.shutdown.on('close', () => this.writers.release());
  }

  private async settle({ flush, checkpoint }: Tasks): Promise<void> {
    const isSettled = () =>
      this.writers.all.every((writer) => writer.isRegistered && writer.ledger.isEmpty);
    const settled = await retryBriefly(this.redis.main, isSettled, async () => {
      await flush.runNow();
      await checkpoint.runNow();
    });
    // If that checkpoint reloaded Redis, reads fail until a flush reports that we have caught up.
    await flush.runNow();
    if (!settled) throw totalsUnknown();
  }

  /** Calls the log writers directly, since the periodic tasks have stopped by this phase. */
  private async retireAllWriters(): Promise<void> {
    this.writers.treatOwnAsAdopted();
    await retryBriefly(
      this.redis.main,
      () => this.writers.all.length === 0,
      async () => {
        await this.writers.flush();
        await this.writers.checkpoint();
      },
    );
  }
}
