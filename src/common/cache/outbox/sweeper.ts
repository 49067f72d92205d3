import { Injectable } from '@nestjs/common';
import { PeriodicTasks } from '../../lifecycle/index.js';
import { InvalidationLog } from '../invalidation/invalidation-log.js';
import { Publisher } from '../invalidation/publisher.js';
import { Warmers } from '../warming/warmers.js';
import { Outbox, type SweepScope } from './outbox.js';

/** With the outbox's own delay, a dead writer's keys are evicted well within 2 s. */
const SWEEP_INTERVAL = '500ms';

/** Evicts what the outbox holds: the second delete, and the retry of a first that failed. */
@Injectable()
export class Sweeper {
  private readonly reloads = new Set<Promise<void>>();

  constructor(
    private readonly outbox: Outbox,
    private readonly publisher: Publisher,
    private readonly warmers: Warmers,
    private readonly log: InvalidationLog,
    private readonly tasks: PeriodicTasks,
  ) {}

  start(): void {
    this.tasks.schedule('cache outbox sweep', SWEEP_INTERVAL, async () => {
      if (this.log.isReachable && this.outbox.isReachable) await this.sweepDue();
    });
  }

  sweepDue(): Promise<void> {
    return this.sweep('due');
  }

  /** Evicts every entry now. Those that are not yet due stay for their second delete. */
  catchUp(): Promise<void> {
    return this.sweep('all');
  }

  /** Empties the outbox, and waits until every instance has applied what was in it. */
  async settle(): Promise<void> {
    await this.sweep('allAsDue');
    await this.log.acknowledged(await this.log.append([]));
    await Promise.all(this.reloads);
  }

  private async sweep(scope: SweepScope): Promise<void> {
    for await (const page of this.outbox.pages(scope)) {
      const { evictions } = page;
      const position = evictions.length > 0 && (await this.publisher.publish(evictions));
      if (position && evictions.some(({ reload }) => reload)) {
        // Not awaited: a slow loader must not hold up the evictions behind it.
        const reloading = this.log
          .acknowledged(position)
          .then(() => this.warmers.reload(evictions));
        this.reloads.add(reloading);
        void reloading.then(() => this.reloads.delete(reloading));
      }
      await page.removeDue();
    }
  }
}
