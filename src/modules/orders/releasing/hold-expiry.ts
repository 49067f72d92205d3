import { Injectable } from '@nestjs/common';
import { Database, InBackground } from '../../../common/database/index.js';
import { Periodic, Shutdown, waitAtMost } from '../../../common/lifecycle/index.js';
import { MAX_BATCH_SIZE } from '../committing/group-commit.js';
import { Releases } from './releases.js';

/** How long a sweep works on a backlog, or waits for a batch, before it looks for other sales. */
const TIME_SLICE_MS = 200;

/** Expires overdue holds. Every instance runs this, and row locks are their only coordination. */
@Injectable()
export class HoldExpiry {
  constructor(
    private readonly database: Database,
    private readonly releases: Releases,
    private readonly shutdown: Shutdown,
  ) {}

  @Periodic('500ms')
  @InBackground()
  async sweep(): Promise<void> {
    let nextLookAt = 0;
    while (!this.shutdown.signal.aborted) {
      const { isFullBatch, ended } = await this.startBatch();
      if (isFullBatch && performance.now() >= nextLookAt) {
        // While that batch is pending its sale is left out, so this finds the holds behind its
        // backlog. Doing so scans the backlog, which is too slow to do after every batch.
        while ((await this.startBatch()).isFullBatch);
        nextLookAt = performance.now() + TIME_SLICE_MS;
      }
      await waitAtMost(ended, TIME_SLICE_MS);
      if (!isFullBatch) break;
    }
    this.releases.throwAnyFailure();
  }

  private async startBatch(): Promise<{ isFullBatch: boolean; ended: Promise<unknown> }> {
    const due = this.releases.isFull ? [] : await this.nextDue();
    const { ended } = await this.releases.start(due, { kind: 'expire' });
    return { isFullBatch: due.length === MAX_BATCH_SIZE, ended };
  }

  private async nextDue(): Promise<string[]> {
    const { busyOrderIds, busyProductIds: busy } = this.releases;
    const rows = await this.database.query<{ id: string }>(
      `SELECT id FROM orders FORCE INDEX (orders_due)
       WHERE status = 'held' AND expires_at <= UTC_TIMESTAMP(3) AND id NOT IN (?)
         AND IF(sale_id IS NOT NULL, sale_id NOT IN (?) AND product_id NOT IN (?), 0 = (
           SELECT COUNT(*) FROM order_lines AS line
           WHERE line.order_id = orders.id AND (line.sale_id IN (?) OR line.product_id IN (?))))
       ORDER BY expires_at LIMIT ?`,
      [busyOrderIds, busy, busy, busy, busy, MAX_BATCH_SIZE],
    );
    return rows.map(({ id }) => id);
  }
}
