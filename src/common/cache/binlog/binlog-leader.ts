import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Database } from '../../database/index.js';
import { CacheRegistry } from '../cache-registry.js';
import { InvalidationLog } from '../invalidation/invalidation-log.js';
import { Sweeper } from '../invalidation/sweeper.js';
import type { BinlogSession } from './binlog-session.js';
import { BinlogGap, BinlogStream } from './binlog-stream.js';
import { findCascades } from './cascades.js';
import { Checkpoints } from './checkpoints.js';
import { type BinlogPosition, isBefore } from './position.js';

/** Changes gather for this long, so a busy table costs at most ten commits a second. */
const TICK_MS = 100;
const POLL_MS = 500;
/** A stream that is this many polls behind is given up: a huge transaction, or a dead connection. */
const MOST_POLLS_BEHIND = 10;
/** With nothing to evict, the checkpoint moves only this often, since moving it is a write. */
const CHECKPOINT_BYTES = 4 * 1024 * 1024;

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
    private readonly database: Database,
    private readonly checkpoints: Checkpoints,
    private readonly sweeper: Sweeper,
    private readonly log: InvalidationLog,
    private readonly caches: CacheRegistry,
  ) {}

  /** Ends only by rejecting. */
  async lead(term: Term): Promise<void> {
    this.owesSweep = true;
    const saved = await this.checkpoints.load(term.serverId);
    const isInLog = saved && !isBefore(await term.session.endOfLog(), saved);
    const from = isInLog ? saved : await this.startOver(term);
    const { followed } = this.caches;
    const cascades = await findCascades(this.database, followed);
    const stream = new BinlogStream(this.database.connectionOptions, followed, cascades, from);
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
    let polledAt = -Infinity;
    let goal: { end: BinlogPosition; since: number; polls: number } | undefined;
    for (;;) {
      if (performance.now() - polledAt >= POLL_MS) {
        polledAt = performance.now();
        // Asked even while there is a goal, since this is also what keeps the lock.
        const end = await term.session.endOfLog();
        goal ??= { end, since: polledAt, polls: 0 };
        if (goal.polls++ > MOST_POLLS_BEHIND) throw new BinlogGap('The follower fell behind');
      }
      await sleep(TICK_MS, undefined, { signal: term.signal });
      const { evictions, position } = stream.take();
      const isFar =
        position.file !== saved.file || position.offset - saved.offset > CHECKPOINT_BYTES;
      if (evictions.length > 0 || isFar) {
        await this.checkpoints.save(term.serverId, position, evictions);
        saved = position;
        this.owesSweep ||= evictions.length > 0;
      }
      const isUpToDate = goal !== undefined && !isBefore(position, goal.end);
      await this.announce(isUpToDate ? goal?.since : undefined);
      if (isUpToDate) {
        goal = undefined;
        term.onUpToDate();
      }
    }
  }

  /** Without Redis the leader goes on: its rows are in the outbox, which any instance sweeps. */
  private async announce(upToDateAt: number | undefined): Promise<void> {
    if (!this.log.isReachable) return;
    try {
      if (this.owesSweep) await this.sweeper.sweepDue();
      this.owesSweep = false;
      if (upToDateAt !== undefined) await this.log.heartbeat(this.caches.followerName, upToDateAt);
    } catch {
      // With no heartbeat, the bloom filters stand down.
    }
  }

  /** Nobody knows what changed before the log's end, so every followed cache is dropped. */
  private async startOver({ session, serverId }: Term): Promise<BinlogPosition> {
    const end = await session.endOfLog();
    const everything = this.caches.followed.map(({ cache }) => ({ cache }));
    await this.checkpoints.save(serverId, end, everything);
    return end;
  }
}
