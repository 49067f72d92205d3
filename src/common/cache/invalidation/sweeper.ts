import { Injectable } from '@nestjs/common';
import { Database } from '../../database/index.js';
import { PeriodicTasks } from '../../lifecycle/index.js';
import { Evictor } from './evictor.js';
import { InvalidationLog } from './invalidation-log.js';
import { Outbox, OUTBOX_PAGE, type OutboxRow } from './outbox.js';

/** With the outbox's own half second, a dead writer's keys are evicted in about one. */
const SWEEP_INTERVAL = '500ms';

/** Evicts what the outbox holds: the second delete, and the retry of a first that failed. */
@Injectable()
export class Sweeper {
  private readonly reloads = new Set<Promise<void>>();

  constructor(
    private readonly outbox: Outbox,
    private readonly evictor: Evictor,
    private readonly log: InvalidationLog,
    private readonly database: Database,
    private readonly tasks: PeriodicTasks,
  ) {}

  start(): void {
    this.tasks.schedule('cache outbox sweep', SWEEP_INTERVAL, async () => {
      if (this.log.isReachable && this.database.isUp) await this.sweepDue();
    });
  }

  sweepDue(): Promise<void> {
    return this.sweep('due', () => true);
  }

  /** Evicts every row now. Those that are not yet due stay for their second delete. */
  catchUp(): Promise<void> {
    return this.sweep('all', ({ isDue }) => isDue);
  }

  /** Empties the outbox, and waits until every instance has applied what was in it. */
  async settle(): Promise<void> {
    await this.sweep('all', () => true);
    await this.log.acknowledged(await this.log.append([]));
    await Promise.all(this.reloads);
  }

  private async sweep(which: 'due' | 'all', isDone: (row: OutboxRow) => boolean): Promise<void> {
    for (let after: string | undefined = '0'; after !== undefined;) {
      const rows = await this.outbox.pageAfter(after, which);
      if (rows.length === 0) return;
      const evictions = rows.map(({ eviction }) => eviction);
      const position = await this.evictor.publish(evictions);
      if (evictions.some(({ reload }) => reload)) {
        // Not awaited: a slow loader must not hold up the evictions behind it.
        const reloading = this.log
          .acknowledged(position)
          .then(() => this.evictor.reload(evictions));
        this.reloads.add(reloading);
        void reloading.then(() => this.reloads.delete(reloading));
      }
      await this.outbox.remove(rows.filter(isDone));
      after = rows[OUTBOX_PAGE - 1]?.id;
    }
  }
}
