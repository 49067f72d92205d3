import { Injectable } from '@nestjs/common';
import { Caches } from '../../../common/cache/index.js';
import { Database, Transactional } from '../../../common/database/index.js';
import { ReservationDrain } from '../../reservations/index.js';
import { type Line, LineTable } from '../line-table.js';
import { entryKey, storedEntries } from '../watching/entries.cache.js';
import { Places, PLACES_PER_STATEMENT } from './places.js';
import { Schedule } from './schedule.js';

/** Takes newly stored reservations into a line: counts them and, after the draw, puts them last. */
@Injectable()
export class Intake {
  constructor(
    private readonly database: Database,
    private readonly drain: ReservationDrain,
    private readonly lines: LineTable,
    private readonly schedule: Schedule,
    private readonly places: Places,
    private readonly caches: Caches,
  ) {}

  async run(productId: number): Promise<void> {
    const through = await this.drain.settledId(productId);
    while (await this.takeSome(productId, through));
  }

  /** Returns whether to go on. Those who join during the draw wait until it has ended. */
  @Transactional()
  private async takeSome(productId: number, through: number): Promise<boolean> {
    const line = await this.schedule.lock(productId);
    if (line.phase === 'drawing' || line.seenThrough >= through) return false;
    const taken = await (line.phase === 'drawn'
      ? this.place(line, through)
      : this.count(line, through));
    await this.lines.update(productId, {
      size: line.size + taken.count,
      seenThrough: taken.through,
    });
    return taken.count > 0 && taken.through < through;
  }

  private async count({ productId, seenThrough }: Line, through: number) {
    const [row] = await this.database.query<{ count: string }>(
      `SELECT COUNT(*) AS count FROM reservations FORCE INDEX (reservations_by_product)
       WHERE product_id = ? AND id > ? AND id <= ?`,
      [productId, seenThrough, through],
    );
    return { count: Number(row!.count), through };
  }

  /**
   * Stops at a reservation that is newer than one still in Redis, as after an outage in which it went
   * straight to MySQL. The older one may be the same user's, with the wish that counts.
   */
  private async place(line: Line, through: number) {
    const pendingMs = await this.drain.oldestPendingMs();
    const storedUntilMs = pendingMs > 0 ? line.now.getTime() - pendingMs : Infinity;
    const unplaced = await this.places.unplaced(line.productId, line.seenThrough, through);
    const tooNew = unplaced.findIndex(({ acceptedAtMs }) => acceptedAtMs > storedUntilMs);
    const entrants = tooNew < 0 ? unplaced : unplaced.slice(0, tooNew);
    const userIds = entrants
      .toSorted((a, b) => a.acceptedAtMs - b.acceptedAtMs)
      .map(({ userId }) => userId);
    if (userIds.length > 0) await this.places.append(line, userIds, through);
    await this.caches.evict(
      storedEntries,
      ...userIds.map((userId) => entryKey(line.productId, userId)),
    );
    const isAll = tooNew < 0 && unplaced.length < PLACES_PER_STATEMENT;
    return {
      count: entrants.length,
      through: isAll ? through : (entrants.at(-1)?.id ?? line.seenThrough),
    };
  }
}
