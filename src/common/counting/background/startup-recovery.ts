import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { RedisConnections } from '../../redis/index.js';
import { ActiveWriters } from '../active-writers.js';
import { isAnyCounterDefined } from '../counter.js';
import type { LogWriter } from '../log-writer.js';
import { retryBriefly } from './retry-briefly.js';
import { Scheduler } from './scheduler.js';

/**
 * Delays the app's start by a few seconds at most, to adopt and flush the logs of crashed
 * processes. The first read then includes the increments that those processes acknowledged.
 */
@Injectable()
export class StartupRecovery implements OnApplicationBootstrap {
  constructor(
    private readonly writers: ActiveWriters,
    private readonly scheduler: Scheduler,
    private readonly redis: RedisConnections,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    if (!isAnyCounterDefined()) return;
    const { directory } = this.writers;
    directory.assertWritable();
    const { touchAndAdopt, flush, checkpoint } = this.scheduler.start();
    await touchAndAdopt.runNow();
    const atStart = directory.list();
    // A live process touches its log several times a second, so an untouched log may need adopting.
    const isAnyLogUntouched = () =>
      [...directory.list()].some(([folder, touchedAt]) => atStart.get(folder) === touchedAt);
    const isReady = () => this.writers.all.every(isFullyFlushed) && !isAnyLogUntouched();
    await retryBriefly(this.redis.main, isReady, async () => {
      await touchAndAdopt.runNow();
      // Not awaited: it may reload a large table into Redis, which would delay the start.
      checkpoint.tick();
      await flush.runNow();
    });
    await flush.runNow();
  }
}

function isFullyFlushed(writer: LogWriter): boolean {
  return writer.isRegistered && writer.behindSince === Infinity;
}
