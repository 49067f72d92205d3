import { Injectable } from '@nestjs/common';
import { Database, InBackground } from '../../../common/database/index.js';
import { Periodic, waitAtMost } from '../../../common/lifecycle/index.js';
import { chunks } from '../../../common/lists/index.js';
import { OnUserDisabled, OnUserErased } from '../../users/index.js';
import { MAX_BATCH_SIZE } from '../committing/group-commit.js';
import { Releases } from './releases.js';

/** Far longer than an order that began while the account was active can take to commit. */
const WATCH_SECONDS = 60;
/** The closing of an account waits this long for its holds to end. */
const MAX_WAIT_MS = 1_000;

/** The holds that nobody is paying for, of the listed buyers whose accounts are still closed. */
const HOLDS = `closed_buyers AS buyer
  STRAIGHT_JOIN users ON users.id = buyer.user_id AND users.status <> 'active'
  STRAIGHT_JOIN orders FORCE INDEX (orders_toward_limit) ON orders.user_id = buyer.user_id
    AND orders.status = 'held' AND orders.extended_at IS NULL`;

/**
 * Cancels the holds of accounts that are disabled or erased. The closing only lists the account, so
 * it never waits for a stock lock. The list also covers a crash, and an order that was being placed.
 */
@Injectable()
export class ClosedBuyers {
  constructor(
    private readonly database: Database,
    private readonly releases: Releases,
  ) {}

  @OnUserDisabled()
  @OnUserErased()
  async add(userId: number): Promise<void> {
    await this.database.execute('REPLACE INTO closed_buyers VALUES (?, UTC_TIMESTAMP(3))', [
      userId,
    ]);
    this.database.afterCommit(() => waitAtMost(this.cancelHolds([userId]), MAX_WAIT_MS));
  }

  @Periodic('1s')
  @InBackground()
  async sweep(): Promise<void> {
    const buyers = await this.database.query<{ user_id: string; is_old: unknown }>(
      'SELECT user_id, closed_at < UTC_TIMESTAMP(3) - INTERVAL ? SECOND AS is_old FROM closed_buyers',
      [WATCH_SECONDS],
    );
    if (buyers.length === 0) return;
    const withHolds = await this.cancelHolds(buyers.map((buyer) => Number(buyer.user_id)));
    const finished = buyers.filter(
      ({ user_id, is_old }) => Number(is_old) && !withHolds.has(user_id),
    );
    if (finished.length === 0) return;
    await this.database.execute(
      `DELETE FROM closed_buyers
       WHERE user_id IN (?) AND closed_at < UTC_TIMESTAMP(3) - INTERVAL ? SECOND`,
      [finished.map((buyer) => Number(buyer.user_id)), WATCH_SECONDS],
    );
  }

  /** Returns the buyers who had holds. */
  private async cancelHolds(userIds: number[]): Promise<Set<string>> {
    const holds = await this.database.query<{ id: string; user_id: string }>(
      `SELECT orders.id, orders.user_id FROM ${HOLDS} WHERE buyer.user_id IN (?)`,
      [userIds],
    );
    const busy = new Set(this.releases.busyOrderIds);
    const orderIds = holds.map(({ id }) => id).filter((id) => !busy.has(Number(id)));
    for (const part of chunks(orderIds, MAX_BATCH_SIZE)) {
      if (this.releases.isFull) break;
      const { ended } = await this.releases.start(part, {
        kind: 'withdraw',
        reason: 'Account closed',
      });
      await waitAtMost(ended, MAX_WAIT_MS);
    }
    return new Set(holds.map((hold) => hold.user_id));
  }
}
