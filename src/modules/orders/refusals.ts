import { keyReused, Problem } from '../../common/http/index.js';
import { UnavailableError } from '../../common/resilience/index.js';
import { REWARD_CONFLICTS } from '../rewards/index.js';
import { accountErased } from '../users/index.js';

const CONFLICTS = {
  ...REWARD_CONFLICTS,
  account_disabled: 'This account is disabled.',
  line_only: 'This product is sold by line. Join the line with a reservation.',
  variant_required: 'This product has variants. Order one of those.',
  sale_not_open: 'The sale has not opened yet.',
  sale_closed: 'The sale has closed.',
  sale_paused: 'The sale is paused.',
  reservation_required: 'Only those who reserved this product can order it.',
  sold_out: 'Fewer units are left than you asked for.',
  limit_reached: 'This would take you past the limit for one buyer.',
  order_confirmed: 'The order has been confirmed.',
  order_not_confirmed: 'The order has not been paid. Cancel it instead.',
  order_cancelled: 'The order has been cancelled.',
  order_expired: 'The order has expired.',
  payment_in_progress: 'A payment for the order is under way.',
  payment_ref_mismatch: 'The order was confirmed with another payment. Void or refund this one.',
  payment_ref_reused: "This payment has confirmed another buyer's order.",
  metadata_mismatch:
    'The order is confirmed already, with other metadata. Change that with PATCH /v1/admin/orders/:id.',
  refund_too_large: 'The order has fewer units of this product left to refund.',
};

/**
 * Why a request is refused. It is returned and not thrown, since throwing would roll back the whole
 * batch.
 */
export interface Refusal {
  readonly code:
    | keyof typeof CONFLICTS
    | `no_such_${'product' | 'user' | 'coupon' | 'order'}`
    | 'account_erased'
    | 'key_reused'
    | 'reservation_unknown'
    | 'abandoned';
  readonly details?: Readonly<Record<string, unknown>>;
}

export function toError({ code, details }: Refusal): Error {
  switch (code) {
    case 'key_reused':
      return keyReused();
    case 'no_such_product':
    case 'no_such_user':
    case 'no_such_coupon':
    case 'no_such_order':
      return Problem.notFound(code.slice('no_such_'.length), details);
    case 'account_erased':
      return accountErased();
    case 'reservation_unknown':
      return new UnavailableError('unavailable', 'Your reservation could not be checked just now.');
    case 'abandoned':
      return new UnavailableError('deadline_exceeded', 'The caller has gone.');
    default:
      return new Problem(409, code, CONFLICTS[code], details);
  }
}
