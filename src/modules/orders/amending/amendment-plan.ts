import type { AdminChange } from '../../events/index.js';
import type { Step } from '../bookkeeper.js';
import { parseMetadata } from '../order-row.js';
import type { StoredOrder } from '../order-table.js';
import type { Order } from '../order.js';
import type { StoredRefund } from '../refunds/refund-table.js';
import type { Action } from './action.js';
import { toAdminChange } from './admin-change.js';
import type { OrderRef } from './order-ref.js';
import { type Context, type Transition, transition } from './transition.js';

export interface Amendment {
  readonly order: OrderRef;
  readonly action: Action;
  /** Who is named in the record of changes. Buyers and sweeps are not recorded. */
  readonly actor?: string;
}

export interface AmendmentResult extends Transition {
  /** The order after the action. Left out if there is no such order. */
  readonly order?: Order;
}

/** What is stored about a batch's orders, read under their locks. */
export interface AmendmentFacts {
  readonly now: Date;
  readonly orders: ReadonlyMap<string, StoredOrder>;
  readonly erasedBuyers: ReadonlySet<number>;
  /** The first order that each of the batch's `paymentRef`s has confirmed. */
  readonly paidOrders: ReadonlyMap<string, Context['paidOrder']>;
  readonly refunds: ReadonlyMap<string, readonly StoredRefund[]>;
  /** Above the number of every refund that a restore may have lost. */
  readonly lowestRefundNumber: number;
}

/** Applies amendments in memory, each as if those before it had been committed. */
export class AmendmentPlan {
  readonly steps: Step[] = [];
  readonly newRefunds: StoredRefund[] = [];
  readonly adminChanges: AdminChange[] = [];
  private readonly amended = new Map<string, StoredOrder>();
  private readonly paidOrders: Map<string, Context['paidOrder']>;
  private readonly refunds: Map<string, readonly StoredRefund[]>;

  constructor(private readonly facts: AmendmentFacts) {
    this.paidOrders = new Map(facts.paidOrders);
    this.refunds = new Map(facts.refunds);
  }

  get edits(): { before: StoredOrder; after: StoredOrder }[] {
    return [...this.amended].map(([id, after]) => ({ before: this.facts.orders.get(id)!, after }));
  }

  apply({ order: { id: orderId }, action, actor }: Amendment): AmendmentResult {
    const stored = this.amended.get(orderId) ?? this.facts.orders.get(orderId)!;
    const before = stored.order;
    const context = this.contextOf(stored, action);
    const result = transition(before, action, context);
    const { change, refund } = result;
    if (!change) return { ...result, order: before };

    const order = { ...before, ...change.patch };
    const after = { ...stored, order };
    if (change.type === 'confirmed' && order.paymentRef !== null) {
      if (context.paidOrder) after.paymentSlot = orderId;
      else this.paidOrders.set(order.paymentRef, order);
    }
    if (change.type === 'updated' && before.confirmedAt) {
      after.paymentMetadata ??= JSON.stringify(before.metadata);
    }
    if (refund) {
      const key = action.kind === 'refund' ? action.idempotencyKey : null;
      const added = { number: context.nextRefundNumber, key, refund };
      this.refunds.set(orderId, [...context.refunds, added]);
      this.newRefunds.push(added);
    }
    this.amended.set(orderId, after);
    const step = { before, change: { type: change.type, at: context.now, order, refund } };
    this.steps.push(step);
    // A refused action can still expire an overdue hold, which is not the actor's doing.
    if (actor !== undefined && !result.refusal) {
      this.adminChanges.push(toAdminChange(actor, action, step));
    }
    return { ...result, order };
  }

  private contextOf({ order, paymentMetadata }: StoredOrder, action: Action): Context {
    const paymentRef = action.kind === 'confirm' ? action.paymentRef : undefined;
    const refunds = this.refunds.get(order.id) ?? [];
    return {
      now: this.facts.now,
      isBuyerErased: this.facts.erasedBuyers.has(order.userId),
      paymentMetadata: parseMetadata(paymentMetadata),
      paidOrder: paymentRef == null ? undefined : this.paidOrders.get(paymentRef),
      refunds,
      nextRefundNumber: Math.max((refunds.at(-1)?.number ?? 0) + 1, this.facts.lowestRefundNumber),
    };
  }
}
