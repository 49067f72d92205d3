import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../../database/index.js';
import { PeriodicTasks } from '../../lifecycle/index.js';
import { CacheRegistry } from '../cache-registry.js';
import { Evictor } from '../invalidation/evictor.js';

/**
 * Drops every cache once MySQL's primary has changed. Until then this instance may have filled them
 * from the old one, and the new one may lack what the old one had.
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
