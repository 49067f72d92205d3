import type { OrderChangeType } from '../changes/order-change.js';
import type { OrderPatch } from '../order-row.js';
import type { Order } from '../order.js';
import type { Cancellation, Extension, Payment } from '../order.schemas.js';
import type { Refusal } from '../refusals.js';

export type Action =
  | ({ readonly kind: 'confirm' } & Payment)
  | ({ readonly kind: 'extend' } & Extension)
  /** Cancels a hold or refunds a confirmed order, as an admin does. */
  | ({ readonly kind: 'cancel' } & Cancellation)
  /** Cancels a hold, as its buyer does. */
  | { readonly kind: 'withdraw' }
  | { readonly kind: 'expire' };

/** With neither a change nor a refusal, the action has already been carried out. */
export interface Transition {
  readonly change?: { readonly type: OrderChangeType; readonly patch: OrderPatch };
  readonly refusal?: Refusal;
}

const change = (type: OrderChangeType, patch: OrderPatch): Transition => ({
  change: { type, patch },
});

const refuse = (code: Refusal['code']): Transition => ({ refusal: { code } });

/** What an action does to an order. */
export function transition(order: Order, action: Action, now: Date): Transition {
  switch (order.status) {
    case 'held':
      // Any action on an overdue hold expires it, so the answer never depends on whether
      // `HoldExpiry` has run yet.
      return order.expiresAt <= now
        ? { ...change('expired', { status: 'expired' }), ...refuse('order_expired') }
        : fromHeld(order, action, now);
    case 'confirmed':
      return fromConfirmed(order, action, now);
    case 'cancelled':
      return action.kind === 'cancel' || action.kind === 'withdraw'
        ? {}
        : refuse('order_cancelled');
    case 'expired':
      return refuse('order_expired');
  }
}

function fromHeld(order: Order, action: Action, now: Date): Transition {
  switch (action.kind) {
    case 'confirm': {
      const { paymentRef = null, metadata = null } = action;
      return change('confirmed', { status: 'confirmed', confirmedAt: now, paymentRef, metadata });
    }
    case 'extend': {
      // From now, not from the old expiry, so that a retry does not add the time twice.
      const until = Math.max(order.expiresAt.getTime(), now.getTime() + action.seconds * 1000);
      return change('extended', { expiresAt: new Date(until), extendedAt: now });
    }
    case 'cancel':
      return change('cancelled', cancelledByShop(action, now));
    case 'withdraw':
      return order.extendedAt
        ? refuse('payment_in_progress')
        : change('cancelled', { status: 'cancelled', cancelledAt: now, restocked: true });
    case 'expire':
      return {};
  }
}

function fromConfirmed({ paymentRef }: Order, action: Action, now: Date): Transition {
  if (action.kind === 'cancel') return change('refunded', cancelledByShop(action, now));
  if (action.kind !== 'confirm') return refuse('order_confirmed');
  if (action.paymentRef == null || action.paymentRef === paymentRef) return {};
  return { refusal: { code: 'payment_ref_mismatch', details: { paymentRef } } };
}

function cancelledByShop({ reason, restock }: Cancellation, now: Date): OrderPatch {
  return { status: 'cancelled', cancelledAt: now, cancelReason: reason, restocked: restock };
}
