import { Injectable } from '@nestjs/common';
import { Database, isDuplicateKey } from '../../../common/database/index.js';
import { Clock } from '../../../common/lifecycle/index.js';
import { Timeline } from '../../../common/timeline/index.js';
import { AdminEvents } from '../../events/index.js';
import { OnUserErased, UsersService } from '../../users/index.js';
import { Bookkeeper } from '../bookkeeper.js';
import type { BatchWork } from '../committing/batch-transaction.js';
import type { RowLock } from '../committing/row-locks.js';
import { OrderTable } from '../order-table.js';
import { RefundTable } from '../refunds/refund-table.js';
import {
  type Amendment,
  type AmendmentFacts,
  AmendmentPlan,
  type AmendmentResult,
} from './amendment-plan.js';
import { AmendmentReads } from './amendment-reads.js';
import { locksFor, needsSameLocks } from './order-ref.js';

/** Decides and writes a batch of amendments, to orders of any products. */
@Injectable()
export class AmendmentWriter implements BatchWork<Amendment, AmendmentResult> {
  constructor(
    private readonly database: Database,
    private readonly reads: AmendmentReads,
    private readonly table: OrderTable,
    private readonly timeline: Timeline,
    private readonly refunds: RefundTable,
    private readonly bookkeeper: Bookkeeper,
    private readonly users: UsersService,
    private readonly clock: Clock,
    private readonly events: AdminEvents,
  ) {}

  locksOf({ order, action }: Amendment): RowLock[] {
    return locksFor(order, action);
  }

  /** Another batch has confirmed an order with the same `paymentRef`. */
  isRace(error: unknown): boolean {
    return isDuplicateKey(error, 'orders_by_payment');
  }

  async write(amendments: Amendment[]): Promise<AmendmentResult[]> {
    const facts = await this.readFacts(amendments);
    const plan = new AmendmentPlan(facts);
    const results = amendments.map((amendment): AmendmentResult => {
      const { order } = amendment;
      const stored = facts.orders.get(order.id)?.order;
      return stored && needsSameLocks(order, stored)
        ? plan.apply(amendment)
        : { refusal: { code: 'no_such_order' } };
    });
    if (plan.steps.length === 0) return results;
    await this.table.update(plan.edits);
    await this.refunds.insert(plan.newRefunds);
    // Before the hooks, so that a further change that one makes to an order is recorded after this.
    await this.events.record(plan.adminChanges);
    await this.bookkeeper.record(plan.steps);
    return results;
  }

  /**
   * An order's metadata may hold an address. This also locks the user's orders that have no
   * metadata, so that a concurrent amendment commits either before the erasure or after it.
   */
  @OnUserErased()
  async clearMetadata(userId: number): Promise<void> {
    await this.database.execute(
      'UPDATE orders SET metadata = NULL, payment_metadata = NULL WHERE user_id = ?',
      [userId],
    );
  }

  /** Each part after the orders is read only if an amendment needs it. */
  private async readFacts(amendments: Amendment[]): Promise<AmendmentFacts> {
    const { now, orders, paidOrders } = await this.reads.orders(
      amendments.map(({ order }) => order.id),
      amendments.flatMap(({ action }) =>
        action.kind === 'confirm' ? (action.paymentRef ?? []) : [],
      ),
    );
    const withMetadata = amendments.filter(({ action }) => 'metadata' in action && action.metadata);
    const refunding = amendments.filter(({ action }) => ['cancel', 'refund'].includes(action.kind));
    const buyers = withMetadata.map(({ order }) => order.userId);
    return {
      now: now ?? this.clock.date(),
      orders,
      erasedBuyers: buyers.length > 0 ? await this.users.erasedAmong(buyers) : new Set(),
      paidOrders,
      refunds: await this.refunds.ofOrders(refunding.map(({ order }) => order.id)),
      lowestRefundNumber: this.timeline.firstId,
    };
  }
}
