// The record of what a sale's clients asked for and were told. Times are `performance.now()`.

/**
 * @typedef {{ productId: number, quantity: number }} Line
 *
 * @typedef {object} Bill What an order is for, and what it costs.
 * @property {(Line & { unitPriceCents: number })[]} lines
 * @property {number | null} couponId
 * @property {number} points Those that were spent.
 * @property {number} discountCents
 * @property {number} totalCents
 *
 * @typedef {object} ToldRefund All that was said of one refund's idempotency key.
 * @property {string} key
 * @property {Line[]} lines
 * @property {boolean} restock
 * @property {number} sentAt
 * @property {{ id: string, amountCents: number, at: number }[]} receipts One for each 201.
 * @property {string[]} refusals Their codes.
 *
 * @typedef {object} ToldOrder All that was said of one order's idempotency key.
 * @property {string} key
 * @property {number} userId
 * @property {Line[]} lines As they were sent, so a product may come twice.
 * @property {number | null} couponId
 * @property {number} points The most to spend.
 * @property {number} sentAt
 * @property {{ id: string, bill: Bill, at: number }[]} placements One for each 201.
 * @property {{ status: string, at: number }[]} statuses
 * @property {{ code: string, productId?: number, sentAt: number, answeredAt: number }[]} refusals
 * @property {ToldRefund[]} refunds
 *
 * @typedef {object} ToldProduct
 * @property {number} id
 * @property {string} name
 * @property {number} priceCents
 * @property {number} stock At the start.
 * @property {number} [parentId]
 * @property {number} [capacity]
 * @property {number} [perUserLimit]
 *
 * @typedef {object} Told
 * @property {number} productId The parent, which is viewed and reserved, and names the sale.
 * @property {ToldProduct[]} products The parent, its variants and the extra product.
 * @property {{ productId: number, delta: number, at: number }[]} restocks
 * @property {{ id: number, userId: number, discountCents: number }[]} coupons
 * @property {{ userId: number, points: number, reason: string, at: number }[]} gifts Of points.
 * @property {{ sent: number, acknowledged: number }} views
 * @property {{ sent: Set<number>, accepted: Set<number> }} reservations By user id.
 * @property {ToldOrder[]} orders
 */

/** @param {ToldOrder} order */
export const isPlaced = ({ placements }) => placements.length > 0;

/** @param {ToldOrder} order */
export const isPaid = ({ statuses }) => statuses.some(({ status }) => status === 'confirmed');

/** @param {ToldRefund} refund */
export const isRefunded = ({ receipts }) => receipts.length > 0;

/** The refunds that were answered 201. */
export const refundsOf = ({ orders }) =>
  orders.flatMap(({ refunds }) => refunds).filter(isRefunded);

/** The ids of a product and of its variants, which share its capacity and its limit. */
export function familyOf({ products }, productId) {
  return products
    .filter(({ id, parentId }) => id === productId || parentId === productId)
    .map(({ id }) => id);
}

/** A product's first stock, and the restocks that had been acknowledged by then. */
export function suppliedOf({ restocks }, { id, stock }, moment = Infinity) {
  const done = restocks.filter(({ productId, at }) => productId === id && at < moment);
  return done.reduce((units, { delta }) => units + delta, stock);
}
