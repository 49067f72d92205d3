// Reads the tables themselves, so that the API is not the witness in its own case.
import { groupBy } from './sums.js';

/**
 * @typedef {import('./told.js').Line} Line
 * @typedef {Line & { unitPriceCents: number, refundedQuantity: number }} StoredLine
 *
 * @typedef {object} StoredRefund
 * @property {string} id
 * @property {string} key
 * @property {Line[]} lines
 * @property {boolean} restock
 * @property {number} amountCents
 *
 * @typedef {object} StoredOrder It is also a `Bill`.
 * @property {string} id
 * @property {string} key
 * @property {number} userId
 * @property {string} status
 * @property {boolean} isDue Its hold's time has passed.
 * @property {(StoredLine & { userId: number, status: string })[]} lines
 * @property {number} refundedCents
 * @property {StoredRefund[]} refunds
 *
 * @typedef {{ total: number, available: number, held: number, sold: number }} Levels
 *
 * @typedef {object} Stored What MySQL holds of one sale.
 * @property {Record<number, Levels>} stock By product id.
 * @property {StoredOrder[]} orders
 * @property {string[]} strayLines The order id of each line that has no order.
 * @property {{ id: number, isRedeemed: boolean, reference: string | null }[]} coupons
 * @property {number[]} reservations Each row's user.
 * @property {number} views As of the counters' last checkpoint.
 *
 * @typedef {object} Ledger Every user's points.
 * @property {{ userId: number, delta: number, reason: string }[]} entries Oldest first.
 * @property {{ userId: number, balance: number }[]} balances
 */

export const LINE_COLUMNS = `product_id AS productId, quantity, unit_price_cents AS unitPriceCents,
  refunded_quantity AS refundedQuantity, user_id AS userId, status`;

/** @param {StoredOrder} order */
export const isLive = ({ status }) => status === 'held' || status === 'confirmed';

/** @param {StoredOrder} order */
export const isWhollyRefunded = ({ lines }) =>
  lines.length > 0 && lines.every((line) => line.refundedQuantity === line.quantity);

/**
 * @param {import('./told.js').Told} told
 * @returns {Promise<Stored>}
 */
export async function readStored(mysql, { productId, products }) {
  const ids = products.map(({ id }) => id).join();
  // Also by its key, to find an order that has lost all its lines.
  const isOfSale = `product_id IN (${ids}) OR request_key LIKE '%:${productId}-%'
    OR id IN (SELECT order_id FROM order_lines WHERE product_id IN (${ids}))`;
  const orderIds = `SELECT id FROM orders WHERE ${isOfSale}`;
  const [stock, orders, lines, refunds, coupons, reservations, [views]] = await readSnapshot(
    mysql,
    [
      `SELECT product_id AS id, total, available, held, sold FROM stock WHERE product_id IN (${ids})`,
      `SELECT CAST(id AS CHAR) AS id, request_key AS requestKey, user_id AS userId, status,
       expires_at <= UTC_TIMESTAMP(3) AS isDue, coupon_id AS couponId, points,
       discount_cents AS discountCents, total_cents AS totalCents, refunded_cents AS refundedCents
     FROM orders WHERE ${isOfSale}`,
      // An order of one line keeps that line in its own row.
      `SELECT CAST(id AS CHAR) AS orderId, ${LINE_COLUMNS} FROM orders WHERE product_id IN (${ids})
     UNION ALL SELECT CAST(order_id AS CHAR), ${LINE_COLUMNS} FROM order_lines
     WHERE product_id IN (${ids}) OR order_id IN (${orderIds})`,
      `SELECT * FROM order_refunds WHERE order_id IN (${orderIds})`,
      `SELECT id, redeemed_at, redemption_ref FROM coupons WHERE code = 'SALE-${productId}'`,
      `SELECT user_id FROM reservations WHERE product_id = ${productId}`,
      `SELECT total FROM breakwater_counter_totals WHERE name = 'all:views' AND item = '${productId}'`,
    ],
  );
  const linesByOrder = groupBy(lines, ({ orderId }) => orderId);
  const refundsByOrder = groupBy(refunds, (row) => String(row.order_id));
  const storedIds = new Set(orders.map(({ id }) => id));
  return {
    stock: Object.fromEntries(stock.map(({ id, ...levels }) => [id, levels])),
    orders: orders.map(({ requestKey, ...order }) => ({
      ...order,
      key: requestKey.toString().replace(`${order.userId}:`, ''),
      isDue: order.isDue === 1,
      lines: linesByOrder.get(order.id) ?? [],
      refunds: (refundsByOrder.get(order.id) ?? []).map(toRefund),
    })),
    strayLines: lines.map(({ orderId }) => orderId).filter((id) => !storedIds.has(id)),
    coupons: coupons.map(toCoupon),
    reservations: reservations.map((row) => row.user_id),
    views: views?.total ?? 0,
  };
}

/** @returns {Promise<Ledger>} */
export async function readLedger(mysql) {
  const [entries, balances] = await readSnapshot(mysql, [
    'SELECT user_id AS userId, delta, reason FROM point_entries ORDER BY id',
    'SELECT user_id AS userId, balance FROM point_balances',
  ]);
  return { entries, balances };
}

/** Returns the rows of each statement, all as of one moment. */
export async function readSnapshot(mysql, selects) {
  const begin = [
    'SET TRANSACTION ISOLATION LEVEL REPEATABLE READ',
    'START TRANSACTION WITH CONSISTENT SNAPSHOT',
  ];
  const results = await mysql.query([...begin, ...selects, 'COMMIT'].join(';'));
  return results.slice(begin.length, -1);
}

const toRefund = (row) => ({
  id: `${row.order_id}-${row.number}`,
  key: row.request_key?.toString(),
  lines: JSON.parse(row.refunded_lines),
  restock: row.restock === 1,
  amountCents: row.amount_cents,
});

const toCoupon = (row) => ({
  id: row.id,
  isRedeemed: row.redeemed_at !== null,
  reference: row.redemption_ref,
});
