import { Inject, Injectable } from '@nestjs/common';
import type { ResultSetHeader } from 'mysql2';
import type { DataSource } from 'typeorm';
import { PeriodicTasks } from '../../lifecycle/index.js';
import { Health } from '../../observability/index.js';
import { DATA_SOURCE } from '../data-source.js';
import type { GuardedPool } from './guarded-pool.js';
import { PoolRouter } from './pool-router.js';

const MAX_LAG_MS = 2_000;
const BEAT_INTERVAL_MS = 400;

/**
 * Tracks which replicas are at most 2 s behind. It writes numbered heartbeats to the primary, and
 * reads them back from each replica. A replica that shows a heartbeat has every write that was
 * committed before that heartbeat was sent. This needs no extra privilege and no shared clock, and
 * it notices a replica that has silently stopped replicating.
 */
@Injectable()
export class Replicas {
  private beats: { number: number; sentAt: number }[] = [];
  private readonly currentAsOf = new Map<GuardedPool, number>();
  private picks = 0;

  constructor(
    @Inject(DATA_SOURCE) private readonly dataSource: DataSource,
    private readonly pools: PoolRouter,
    tasks: PeriodicTasks,
    health: Health,
  ) {
    if (pools.replicas.length === 0) return;
    tasks.schedule('replica beat', BEAT_INTERVAL_MS, () => this.beat());
    pools.replicas.forEach((replica, index) => {
      const name = `mysql-replica-${index + 1}`;
      tasks.schedule(`${name} lag`, BEAT_INTERVAL_MS, () => this.measure(replica));
      health.register(name, () =>
        this.isCurrent(replica) ? { status: 'up' } : { status: 'down', detail: 'away or behind' },
      );
    });
  }

  pick(): GuardedPool | undefined {
    const current = this.pools.replicas.filter((replica) => this.isCurrent(replica));
    return current[this.picks++ % current.length];
  }

  skipUntilCurrent(replica: GuardedPool): void {
    this.currentAsOf.delete(replica);
  }

  private isCurrent(replica: GuardedPool): boolean {
    return isRecent(this.currentAsOf.get(replica) ?? -Infinity);
  }

  private async beat(): Promise<void> {
    const sentAt = performance.now();
    const { insertId } = await this.pools.chosen.run(this.pools.background, () =>
      this.dataSource.query<ResultSetHeader>(
        'UPDATE breakwater_replica_beat SET beat = LAST_INSERT_ID(beat + 1) WHERE id = 1',
      ),
    );
    const recent = this.beats.filter((beat) => isRecent(beat.sentAt));
    this.beats = [...recent, { number: Number(insertId), sentAt }];
  }

  private async measure(replica: GuardedPool): Promise<void> {
    const [row] = await this.pools.chosen.run(replica, () =>
      this.dataSource.query<{ beat: string }[]>('SELECT beat FROM breakwater_replica_beat'),
    );
    const seen = this.beats.findLast(({ number }) => number <= Number(row?.beat));
    if (seen) this.currentAsOf.set(replica, seen.sentAt);
  }
}

const isRecent = (time: number): boolean => performance.now() - time < MAX_LAG_MS;
