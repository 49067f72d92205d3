import { Injectable } from '@nestjs/common';
import type { ResultSetHeader } from 'mysql2';
import { DataSource } from 'typeorm';
import { PeriodicTasks } from '../lifecycle/index.js';
import { Health } from '../observability/index.js';
import type { Lane } from './lane.js';
import { Lanes } from './lanes.js';

const MAX_LAG_MS = 2_000;
const BEAT_INTERVAL_MS = 400;

/**
 * Knows which replicas are at most 2 s behind. It writes numbered beats to the primary, and a
 * replica that shows one has everything from before it was sent. That needs no grant and no
 * common clock, and it notices a replica that has silently stopped receiving.
 */
@Injectable()
export class Replicas {
  private beats: { number: number; sentAt: number }[] = [];
  private readonly currentAsOf = new Map<Lane, number>();
  private turn = 0;

  constructor(
    private readonly dataSource: DataSource,
    private readonly lanes: Lanes,
    tasks: PeriodicTasks,
    health: Health,
  ) {
    if (lanes.replicas.length === 0) return;
    tasks.schedule('replica beat', BEAT_INTERVAL_MS, () => this.beat());
    lanes.replicas.forEach((replica, index) => {
      const name = `mysql-replica-${index + 1}`;
      tasks.schedule(`${name} lag`, BEAT_INTERVAL_MS, () => this.measure(replica));
      health.register(name, () =>
        this.isCurrent(replica) ? { status: 'up' } : { status: 'down', detail: 'away or behind' },
      );
    });
  }

  pick(): Lane | undefined {
    const current = this.lanes.replicas.filter((replica) => this.isCurrent(replica));
    return current[this.turn++ % current.length];
  }

  passOver(replica: Lane): void {
    this.currentAsOf.delete(replica);
  }

  private isCurrent(replica: Lane): boolean {
    return isRecent(this.currentAsOf.get(replica) ?? -Infinity);
  }

  private async beat(): Promise<void> {
    const sentAt = performance.now();
    const { insertId } = await this.lanes.chosen.run(this.lanes.background, () =>
      this.dataSource.query<ResultSetHeader>(
        'UPDATE breakwater_replica_beat SET beat = LAST_INSERT_ID(beat + 1) WHERE id = 1',
      ),
    );
    const recent = this.beats.filter((beat) => isRecent(beat.sentAt));
    this.beats = [...recent, { number: Number(insertId), sentAt }];
  }

  private async measure(replica: Lane): Promise<void> {
    const [row] = await this.lanes.chosen.run(replica, () =>
      this.dataSource.query<{ beat: string }[]>('SELECT beat FROM breakwater_replica_beat'),
    );
    const seen = this.beats.findLast(({ number }) => number <= Number(row?.beat));
    if (seen) this.currentAsOf.set(replica, seen.sentAt);
  }
}

const isRecent = (time: number): boolean => performance.now() - time < MAX_LAG_MS;
