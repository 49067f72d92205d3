import { Injectable } from '@nestjs/common';
import { Database, InBackground } from '../../../common/database/index.js';
import { Periodic, Shutdown } from '../../../common/lifecycle/index.js';
import { groupBy } from '../../../common/lists/index.js';
import { type Amendment, AmendmentWriter } from './amendment-writer.js';

/** Small enough that new orders wait only milliseconds for the stock lock. */
const BATCH_SIZE = 500;

/**
 * Expires overdue holds. Every instance runs this, and the stock lock is their only coordination.
 */
@Injectable()
export class HoldExpiry {
  constructor(
    private readonly database: Database,
    private readonly writer: AmendmentWriter,
    private readonly shutdown: Shutdown,
  ) {}

  @Periodic('500ms')
  @InBackground()
  async sweep(): Promise<void> {
    // Products that another instance is working through, or that fail, wait for the next sweep.
    const skipped: number[] = [];
    const failures: unknown[] = [];
    while (skipped.length < BATCH_SIZE) {
      const due = await this.nextDue(skipped);
      if (due.length === 0 || this.shutdown.signal.aborted) break;
      // If the shared commit fails, the loop below retries product by product, which isolates the
      // failure.
      const together = await this.writer.applyToIdle(due).catch(() => undefined);
      const left = due.filter((amendment) => !together?.has(amendment));
      for (const [productId, amendments] of groupBy(left, (each) => each.productId)) {
        if (this.shutdown.signal.aborted) return;
        const expired = await this.expire(productId, amendments).catch((error: unknown) => {
          failures.push(error);
          return 0;
        });
        if (expired === 0) skipped.push(productId);
      }
    }
    if (failures.length > 0) throw failures[0];
  }

  private async expire(productId: number, amendments: Amendment[]): Promise<number> {
    const results = await this.writer.applyAll(productId, amendments);
    return [...results.values()].filter(({ change }) => change).length;
  }

  private async nextDue(skipped: number[]): Promise<Amendment[]> {
    const rows = await this.database.query<{ id: string; product_id: string }>(
      `SELECT id, product_id FROM orders FORCE INDEX (orders_due)
       WHERE status = 'held' AND expires_at <= UTC_TIMESTAMP(3) AND product_id NOT IN (?)
       ORDER BY expires_at LIMIT ?`,
      // The 0 keeps the list from being empty, which SQL does not allow.
      [[0, ...skipped], BATCH_SIZE],
    );
    return rows.map(({ id, product_id }) => ({
      orderId: id,
      productId: Number(product_id),
      action: { kind: 'expire' },
    }));
  }
}
