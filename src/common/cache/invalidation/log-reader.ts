import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Shutdown } from '../../lifecycle/index.js';
import { CacheRegistry } from '../cache-registry.js';
import { FollowedTables } from '../dependencies/followed-tables.js';
import { RECEIPT, type Receipt, Receipts } from '../dependencies/receipts.js';
import { Sweeper } from '../outbox/sweeper.js';
import { Deferred } from '../support/deferred.js';
import { EvictedTags } from '../tags/evicted-tags.js';
import { Tag, TAGS, tagsEvictedBy } from '../tags/tags.js';
import { CatchUp } from './catch-up.js';
import type { Eviction } from './eviction.js';
import { InvalidationLog, type LogPosition } from './invalidation-log.js';
import { LocalLease } from './local-lease.js';
import { RedisFailures } from './redis-failures.js';

/**
 * How long a read waits for a new log entry. It leaves over half of the lease for the next renewal.
 */
const BLOCK_MS = 400;
const RETRY_MS = 100;
/**
 * A pause before the sweep that follows an outage. A writer may reconnect a moment later than this
 * reader, and only then store its eviction.
 */
const REJOIN_PAUSE_MS = 400;

/** Applies the invalidation log to this instance, and keeps its lease. */
@Injectable()
export class LogReader {
  private readonly firstAttempt = new Deferred<void>();
  private readonly catchUp: CatchUp;
  private stopped = false;

  constructor(
    private readonly log: InvalidationLog,
    private readonly lease: LocalLease,
    private readonly failures: RedisFailures,
    private readonly followed: FollowedTables,
    private readonly caches: CacheRegistry,
    private readonly evictedTags: EvictedTags,
    private readonly receipts: Receipts,
    sweeper: Sweeper,
    private readonly shutdown: Shutdown,
  ) {
    this.catchUp = new CatchUp(sweeper, lease);
  }

  private get applied(): LogPosition {
    return this.evictedTags.position;
  }

  /** Resolves once the instance holds a lease, or has failed to get one. */
  async start(): Promise<void> {
    if (this.shutdown.signal.aborted) return;
    this.shutdown.on('leave', () => {
      this.stopped = true;
      this.failures.disconnect();
      return this.log.leave();
    });
    await this.log.firstAttempt;
    void this.run();
    await this.firstAttempt.promise;
  }

  private async run(): Promise<void> {
    while (!this.stopped) {
      try {
        await this.follow();
      } catch (error) {
        if (!this.stopped) this.failures.record(error);
        this.firstAttempt.resolve();
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }

  /** Applies the log and renews the lease, until any of the cache's calls to Redis fails. */
  private async follow(): Promise<void> {
    const { lease, catchUp, failures } = this;
    this.assertReachable();
    if (failures.count > 0) await sleep(REJOIN_PAUSE_MS, undefined, { ref: false });
    if (this.stopped) return;
    const { count } = failures;
    // The evictions of writes made while Redis was unavailable are still in the outbox.
    catchUp.begin();
    while (failures.count === count) {
      await catchUp.waitBriefly();
      if (failures.count !== count) return;
      this.assertReachable();
      const grant = lease.beginRenewal(count);
      const startedAt = performance.now();
      const owesAcknowledgement = await this.applyToEnd(startedAt);
      if (!catchUp.allowsRenewal(startedAt)) continue;
      grant();
      this.firstAttempt.resolve();
      if (!owesAcknowledgement && !lease.isAwaited) await this.applyNext(BLOCK_MS);
    }
  }

  /** Registers this instance and applies the log. True if there was anything to apply. */
  private async applyToEnd(startedAt: number): Promise<boolean> {
    const registering = this.log.register(this.applied);
    const { end, heartbeatAges } = await this.catchUp.timed(registering);
    if (end.epoch !== this.applied.epoch) this.skipTo(end);
    const wasBehind = this.applied.sequence < end.sequence;
    while (this.applied.sequence < end.sequence) {
      if (!(await this.applyNext())) this.skipTo(end);
    }
    this.followed.noteHeartbeats(heartbeatAges, startedAt);
    return wasBehind;
  }

  /**
   * Returns false if the next entry is not there. The next renewal shows whether it has yet to be
   * written or has been trimmed from the log.
   */
  private async applyNext(blockMs?: number): Promise<boolean> {
    const { sequence: from } = this.applied;
    const entries = await this.catchUp.timed(this.log.readAfter(from, blockMs), blockMs);
    for (const { sequence, eviction } of entries) {
      if (sequence !== this.applied.sequence + 1) break;
      this.apply(sequence, eviction);
    }
    return this.applied.sequence > from;
  }

  private apply(sequence: number, eviction: Eviction): void {
    if (eviction.cache === RECEIPT) {
      this.evictedTags.record(sequence, []);
      return this.receipts.deliver(eviction as Receipt);
    }
    const tags = tagsEvictedBy(eviction);
    this.evictedTags.record(sequence, tags);
    if (tags?.includes(Tag.schema)) this.followed.schemaMayHaveChanged();
    const named = this.caches.named(eviction.cache);
    named?.evict(eviction);
    for (const cache of eviction.cache === TAGS ? this.caches.all() : [named])
      cache?.evictTags(tags);
  }

  /** Skips log entries that are gone. What they evicted is unknown, so all of L1 is dropped. */
  private skipTo(end: LogPosition): void {
    for (const cache of this.caches.all()) cache.evict({});
    this.evictedTags.skipTo(end);
    this.followed.schemaMayHaveChanged();
  }

  private assertReachable(): void {
    if (!this.log.isReachable) throw new Error('Redis is away, so every read goes to its loader.');
  }
}
