import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../../database/index.js';
import { PeriodicTasks } from '../../lifecycle/index.js';
import { CacheRegistry } from '../cache-registry.js';
import { Evictor } from '../invalidation/evictor.js';

/**
 * Drops every cache when another server becomes MySQL's primary. The caches may have been filled
 * from the old primary, whose last writes the new one may lack.
 */
@Injectable()
export class Switchover {
  private seen = 0;
  private handled = 0;

  constructor(
    private readonly database: DatabaseAdapter,
    private readonly caches: CacheRegistry,
    private readonly evictor: Evictor,
    private readonly tasks: PeriodicTasks,
  ) {}

  start(): void {
    const task = this.tasks.schedule('cache drop after a switchover', '250ms', () => this.drop());
    this.database.onSwitchover(() => {
      this.seen++;
      task.tick();
    });
  }

  private async drop(): Promise<void> {
    const { seen, database, caches, evictor } = this;
    if (seen === this.handled) return;
    const evictAll = () =>
      Promise.all(caches.all().map(({ definition }) => evictor.evict({ cache: definition.name })));
    await database.background(() => database.transaction(evictAll));
    this.handled = seen;
  }
}
