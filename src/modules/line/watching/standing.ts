import type { Product } from '../../products/index.js';
import { WISH } from '../../reservations/index.js';
import type { Standing } from '../line.schemas.js';

export const ENTERED: Standing = Object.freeze({ state: 'entered', place: null, orderId: null });

/**
 * Selects a `StandingRow` for each row of `reservations`. Places stay hidden until the draw has
 * ended, so that all entrants learn theirs together.
 */
export const STANDING_COLUMNS = `COALESCE(line_places.wish, ${WISH}) AS wish,
  line_places.place, line_places.state, line_places.order_id,
  orders.status AS order_status, orders.confirmed_at IS NOT NULL AS is_paid`;
export const STANDING_JOINS = `
  LEFT JOIN sale_lines ON sale_lines.product_id = reservations.product_id
  LEFT JOIN line_places ON reservation_id = reservations.id AND phase = 'drawn'
  LEFT JOIN orders ON orders.id = line_places.order_id`;

export interface StandingRow {
  wish: string;
  place: number | null;
  state: 'waiting' | 'served' | 'passed_over' | null;
  order_id: string | null;
  order_status: string | null;
  is_paid: unknown;
}

/** A turn's state follows from its order, so nothing has to keep the two in step. */
export function toStanding(row: StandingRow): Standing {
  const { place, state, order_id: orderId } = row;
  if (state === null) return ENTERED;
  if (state !== 'served')
    return { state: state === 'waiting' ? 'waiting' : 'missed', place, orderId };
  if (row.order_status === 'held') return { state: 'offered', place, orderId };
  return { state: Number(row.is_paid) ? 'bought' : 'lapsed', place, orderId };
}

export function isClosed(product: Product | null, now: number): boolean {
  return (
    product?.allocation !== 'line' || (product.saleWindow?.closesAt.getTime() ?? Infinity) <= now
  );
}

/**
 * Those who are still waiting when the line closes have missed it. That is not stored, so they are
 * waiting again if the sale is extended. Returns `undefined` if the product was not sold by line.
 */
export function standingNow(
  stored: Standing,
  product: Product | null,
  now: number,
): Standing | undefined {
  if (product?.allocation !== 'line' && stored.place === null) return undefined;
  const isStillWaiting = stored.state === 'entered' || stored.state === 'waiting';
  return isStillWaiting && isClosed(product, now) ? { ...stored, state: 'missed' } : stored;
}
