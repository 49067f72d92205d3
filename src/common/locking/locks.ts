import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Callers, refusalAfterWait } from '../resilience/index.js';
import { HeldLock } from './held-lock.js';
import { signalScopeOf } from './lock-signals.js';
import { type LockOptions, lockTiming } from './lock-timing.js';
import { type Grant, Quorum } from './quorum.js';

export type { LockOptions };

type Work<T> = (signal: AbortSignal) => Promise<T>;

const RETRY_DELAY_MS = 50;

/**
 * Locks that all instances share. They are not re-entrant. A paused process can keep working after
 * its lock has expired, so use a lock to avoid duplicate work, and protect data with MySQL's row
 * locks or unique keys.
 */
@Injectable()
export class Locks {
  constructor(
    private readonly quorum: Quorum,
    private readonly callers: Callers,
  ) {}

  /** Inside a `@Locked` method: aborts if the lock is lost. */
  get signal(): AbortSignal {
    const { current } = signalScopeOf(this);
    if (!current) throw new Error('Locks.signal is there only inside a @Locked method.');
    return current;
  }

  /** Runs `work` under the lock, or returns `undefined` at once if the lock is already held. */
  async tryRun<T>(name: string, work: Work<T>, options: LockOptions = {}): Promise<T | undefined> {
    const { ttlMs } = lockTiming(options);
    const grant = await this.quorum.acquire(name, ttlMs);
    return grant && hold(grant, ttlMs, work);
  }

  /** Waits for the lock, and runs `work` under it. */
  async run<T>(name: string, work: Work<T>, options: LockOptions = {}): Promise<T> {
    const { ttlMs, maxWaitMs } = lockTiming(options);
    const waiter = { caller: this.callers.current, since: performance.now() };
    for (;;) {
      const grant = await this.quorum.acquire(name, ttlMs);
      if (grant) return hold(grant, ttlMs, work);
      await sleep(RETRY_DELAY_MS * Math.random());
      const refusal = refusalAfterWait('a lock', waiter, maxWaitMs);
      if (refusal) throw refusal;
    }
  }
}

async function hold<T>(grant: Grant, ttlMs: number, work: Work<T>): Promise<T> {
  const lock = new HeldLock(grant, ttlMs);
  try {
    return await work(lock.signal);
  } finally {
    await lock.release();
  }
}
