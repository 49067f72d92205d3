import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { BinlogGap, type BinlogPosition, DatabaseAdapter } from '../../database/index.js';
import { FollowedTables } from '../followed-tables.js';
import { InvalidationLog } from '../invalidation/invalidation-log.js';
import { Sweeper } from '../outbox/sweeper.js';
import type { BinlogSession } from './binlog-session.js';
import { BinlogStream } from './binlog-stream.js';
import { findCascades } from './cascades.js';
import { Checkpoints } from './checkpoints.js';
import { LagWatch } from './lag-watch.js';
import { isBefore } from './position.js';

/** Changes gather for this long, so a busy table costs at most ten saves a second. */
const TICK_MS = 100;
/**
 * While there is nothing to evict, the saved position is updated only after this much binlog, since
 * each update is itself a write. The next leader reads up to that much again, so it must not be
 * enough for `LagWatch` to take the stream for flooded.
 */
const CHECKPOINT_BYTES = 256 * 1024;

export interface Term {
  readonly session: BinlogSession;
  readonly serverId: number;
  readonly signal: AbortSignal;
  readonly onUpToDate: () => void;
}

/** The work of the one instance that holds the follower's lock. */
@Injectable()
export class BinlogLeader {
  /** Whether the outbox may hold rows from the binlog that are not in the invalidation log yet. */
  private owesSweep = true;

  constructor(
    private readonly database: DatabaseAdapter,
    private readonly checkpoints: Checkpoints,
    private readonly sweeper: Sweeper,
    private readonly log: InvalidationLog,
    private readonly followed: FollowedTables,
  ) {}

  /** Ends only by rejecting. */
  async lead(term: Term): Promise<void> {
    this.owesSweep = true;
    const saved = await this.checkpoints.load(term.serverId);
    const isInLog = saved && !isBefore(await term.session.endOfLog(), saved);
    const from = isInLog ? saved : await this.startOver(term);
    const followed = this.followed.caches;
    const cascades = await findCascades(this.database, followed);
    const stream = new BinlogStream(this.database, followed, cascades, from);
    try {
      await this.follow(stream, from, term);
    } catch (error) {
      if (error instanceof BinlogGap) await this.startOver(term);
      throw error;
    } finally {
      stream.close();
    }
  }

  private async follow(stream: BinlogStream, saved: BinlogPosition, term: Term): Promise<void> {
    const watch = new LagWatch(term.session, stream);
    watch.start();
    for (;;) {
      await sleep(TICK_MS, undefined, { signal: term.signal });
      const { evictions, position } = stream.take();
      const isFar =
        position.file !== saved.file || position.offset - saved.offset > CHECKPOINT_BYTES;
      if (evictions.length > 0 || isFar) {
        await this.checkpoints.save(term.serverId, position, evictions);
        saved = position;
        this.owesSweep ||= evictions.length > 0;
      }
      const upToDateAt = watch.upToDateAt(position);
      await this.announce(upToDateAt);
      if (upToDateAt !== undefined) term.onUpToDate();
    }
  }

  /**
   * Sweeps the evictions that were just saved, and tells the other instances how far the binlog is
   * applied. Without Redis the leader carries on, since any instance can sweep the outbox later.
   */
  private async announce(upToDateAt?: number): Promise<void> {
    if (!this.log.isReachable) return;
    try {
      if (this.owesSweep) await this.sweeper.sweepDue();
      this.owesSweep = false;
      if (upToDateAt !== undefined)
        await this.log.heartbeat(this.followed.followerName, upToDateAt);
    } catch {
      // The other instances then get no heartbeat, and stop using their bloom filters.
    }
  }

  /**
   * Skips to the end of the binlog. The changes before that are unknown, so every cache that names
   * a table is dropped.
   */
  private async startOver({ session, serverId }: Term): Promise<BinlogPosition> {
    const end = await session.endOfLog();
    const everything = this.followed.caches.map(({ cache }) => ({ cache }));
    await this.checkpoints.save(serverId, end, everything);
    this.owesSweep = true;
    await this.announce();
    return end;
  }
}
