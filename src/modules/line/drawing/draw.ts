import { Injectable } from '@nestjs/common';
import { DelayedEvict } from '../../../common/cache/index.js';
import { Transactional } from '../../../common/database/index.js';
import { Shutdown } from '../../../common/lifecycle/index.js';
import { Locks } from '../../../common/locking/index.js';
import { type Line, LineTable } from '../line-table.js';
import { storedEntries } from '../watching/entries.cache.js';
import { DrawOrder } from './draw-order.js';
import { Places, PLACES_PER_STATEMENT } from './places.js';

/**
 * Gives places to the entrants of a line that is `drawing`. Their order follows from the seed, so
 * any instance can finish a draw that another began, by placing those who have no place yet.
 */
@Injectable()
export class Draw {
  constructor(
    private readonly lines: LineTable,
    private readonly places: Places,
    private readonly locks: Locks,
    private readonly shutdown: Shutdown,
  ) {}

  /** The lock only saves work. `placeNext` is what keeps two instances from both drawing. */
  async run(productId: number, onProgress: () => void): Promise<void> {
    await this.locks.tryRun(`draw:${productId}`, () => this.draw(productId, onProgress), {
      ttl: '3s',
    });
  }

  private async draw(productId: number, onProgress: () => void): Promise<void> {
    const line = await this.lines.find(productId);
    if (line?.phase !== 'drawing') return;
    const order = await this.orderOfUnplaced(line, onProgress);
    let lastPlace: number | undefined = line.lastPlace;
    for (const userIds of order.inLists(PLACES_PER_STATEMENT)) {
      if (this.shutdown.signal.aborted) return;
      lastPlace = await this.placeNext(productId, userIds, lastPlace);
      if (lastPlace === undefined) return;
      onProgress();
    }
    if (!this.shutdown.signal.aborted) await this.finish(productId);
  }

  private async orderOfUnplaced(line: Line, onProgress: () => void): Promise<DrawOrder> {
    const order = new DrawOrder(line.seed, line.cutoffAt!.getTime());
    for (let after = 0; !this.shutdown.signal.aborted;) {
      const entrants = await this.places.unplaced(line.productId, after, line.seenThrough);
      if (entrants.length === 0) break;
      for (const { userId, acceptedAtMs } of entrants) order.add(userId, acceptedAtMs);
      after = entrants.at(-1)!.id;
      onProgress();
    }
    return order;
  }

  /** Returns the new last place, or `undefined` if another instance has placed anyone meanwhile. */
  @Transactional()
  private async placeNext(
    productId: number,
    userIds: number[],
    lastPlace: number,
  ): Promise<number | undefined> {
    const line = await this.lines.lock(productId);
    if (line.phase !== 'drawing' || line.lastPlace !== lastPlace) return undefined;
    return this.places.append(line, userIds, line.seenThrough);
  }

  @DelayedEvict(storedEntries, { all: true })
  private async finish(productId: number): Promise<void> {
    const { phase, lastPlace } = await this.lines.lock(productId);
    if (phase === 'drawing')
      await this.lines.update(productId, { phase: 'drawn', drawnThrough: lastPlace });
  }
}
