import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Shutdown } from '../../lifecycle/index.js';
import { CacheRegistry } from '../cache-registry.js';
import { Deferred } from '../support/deferred.js';
import { InvalidationLog, type LogPosition } from './invalidation-log.js';
import { LocalLease } from './local-lease.js';
import { Sweeper } from './sweeper.js';

/** Leaves over half of the lease for the next renewal. */
const BLOCK_MS = 400;
const RETRY_MS = 100;
/** When Redis comes back, a writer may be a moment later to reconnect than this reader is. */
const REJOIN_PAUSE_MS = 400;

/** Applies the invalidation log to this instance, and keeps its lease. */
@Injectable()
export class LogReader {
  private readonly firstOutcome = new Deferred<void>();
  private applied: LogPosition = { epoch: '', sequence: 0 };
  private stopped = false;

  constructor(
    private readonly log: InvalidationLog,
    private readonly lease: LocalLease,
    private readonly caches: CacheRegistry,
    private readonly sweeper: Sweeper,
    shutdown: Shutdown,
  ) {
    shutdown.on('leave', () => {
      this.stopped = true;
      lease.surrender();
      return log.leave();
    });
  }

  /** Resolves once the instance holds a lease, or has failed to get one. */
  async start(): Promise<void> {
    await this.log.firstAttempt;
    void this.run();
    await this.firstOutcome.promise;
  }

  private async run(): Promise<void> {
    while (!this.stopped) {
      try {
        await this.follow();
      } catch (error) {
        if (!this.stopped) this.lease.lose(error);
        this.firstOutcome.resolve();
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }

  /** Returns when the lease has been lost by some other call to Redis. */
  private async follow(): Promise<void> {
    const { lease } = this;
    this.assertReachable();
    if (lease.losses > 0) await sleep(REJOIN_PAUSE_MS, undefined, { ref: false });
    if (this.stopped) return;
    const { losses } = lease;
    // Writes made while Redis was away have yet to be evicted from it.
    await this.sweeper.catchUp();
    while (lease.losses === losses) {
      this.assertReachable();
      const owesAcknowledgement = await this.renew(losses);
      this.firstOutcome.resolve();
      if (!owesAcknowledgement && !lease.isAwaited) await this.applyNext(BLOCK_MS);
    }
  }

  private async renew(losses: number): Promise<boolean> {
    const startedAt = performance.now();
    const grant = this.lease.beginRenewal(losses);
    const { end, heartbeatAgeMs } = await this.log.register(this.applied, this.caches.followerName);
    if (end.epoch !== this.applied.epoch) this.skipTo(end);
    const wasBehind = this.applied.sequence < end.sequence;
    while (this.applied.sequence < end.sequence) {
      if (!(await this.applyNext())) this.skipTo(end);
    }
    this.lease.binlogAppliedAt = startedAt - heartbeatAgeMs;
    grant();
    return wasBehind;
  }

  /** False if the next entry is not there. The next renewal finds out whether that is a gap. */
  private async applyNext(blockMs?: number): Promise<boolean> {
    const { epoch, sequence: from } = this.applied;
    for (const { sequence, eviction } of await this.log.readAfter(from, blockMs)) {
      if (sequence !== this.applied.sequence + 1) break;
      this.caches.named(eviction.cache)?.evict(eviction.ids);
      this.applied = { epoch, sequence };
    }
    return this.applied.sequence > from;
  }

  /** Nobody knows what the entries in a gap evicted, so everything goes. */
  private skipTo(end: LogPosition): void {
    for (const cache of this.caches.all()) cache.evict(undefined);
    this.applied = end;
  }

  private assertReachable(): void {
    if (!this.log.isReachable) throw new Error('Redis is away, so every read goes to MySQL.');
  }
}
