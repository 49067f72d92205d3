// Reads a line's tables themselves, so that the API is not the witness in its own case.
import { LINE_COLUMNS, readSnapshot } from '../../sale/stored.js';
import { groupBy } from '../../sale/sums.js';
import { momentOf } from './told.js';

/**
 * @typedef {import('../../sale/told.js').Line} Line
 *
 * @typedef {object} Place
 * @property {number} place
 * @property {number} reservationId
 * @property {number} userId
 * @property {Line[]} wish
 * @property {'waiting' | 'served' | 'passed_over' | 'withdrawn'} state
 * @property {string | null} orderId
 *
 * @typedef {object} StoredLine What MySQL holds of one line. Times are `performance.now()`.
 * @property {number} cutoffAt Those who joined later are not in the draw.
 * @property {number} drawnThrough The last place that the draw gave.
 * @property {{ id: number, userId: number, acceptedAt: number }[]} reservations
 * @property {Place[]} places In order.
 * @property {(import('../../sale/stored.js').StoredOrder & { placedAt: number })[]} orders Oldest first.
 * @property {Record<number, import('../../sale/stored.js').Levels>} stock By product id.
 */

const epochMs = (column) => `TIMESTAMPDIFF(MICROSECOND, '1970-01-01', ${column}) DIV 1000`;

/**
 * @param {import('./told.js').ToldLine} told
 * @returns {Promise<StoredLine>}
 */
export async function readLine(mysql, { productId, products }) {
  const ids = products.map(({ id }) => id).join();
  const [[line], reservations, places, orders, lines, stock] = await readSnapshot(mysql, [
    `SELECT ${epochMs('cutoff_at')} AS cutoffMs, drawn_through AS drawnThrough
     FROM sale_lines WHERE product_id = ${productId}`,
    `SELECT id, user_id AS userId, ${epochMs('created_at')} AS acceptedMs
     FROM reservations WHERE product_id = ${productId}`,
    `SELECT place, reservation_id AS reservationId, user_id AS userId, wish, state,
       CAST(order_id AS CHAR) AS orderId
     FROM line_places WHERE product_id = ${productId} ORDER BY place`,
    `SELECT CAST(id AS CHAR) AS id, user_id AS userId, status, ${epochMs('created_at')} AS placedMs,
       points, total_cents AS totalCents, refunded_cents AS refundedCents
     FROM orders WHERE product_id IN (${ids})
       OR id IN (SELECT order_id FROM order_lines WHERE product_id IN (${ids}))
     ORDER BY orders.id`,
    `SELECT CAST(id AS CHAR) AS orderId, ${LINE_COLUMNS}
     FROM orders WHERE product_id IN (${ids})
     UNION ALL SELECT CAST(order_id AS CHAR), ${LINE_COLUMNS}
     FROM order_lines WHERE product_id IN (${ids})`,
    `SELECT product_id AS id, total, available, held, sold FROM stock WHERE product_id IN (${ids})`,
  ]);
  const linesByOrder = groupBy(lines, ({ orderId }) => orderId);
  return {
    cutoffAt: momentOf(line?.cutoffMs ?? Infinity),
    drawnThrough: line?.drawnThrough ?? 0,
    reservations: reservations.map(({ acceptedMs, ...row }) => ({
      ...row,
      acceptedAt: momentOf(acceptedMs),
    })),
    places: places.map((row) => ({ ...row, wish: parseWish(row.wish) })),
    orders: orders.map(({ placedMs, ...row }) => ({
      ...row,
      placedAt: momentOf(placedMs),
      lines: linesByOrder.get(row.id),
      refunds: [],
    })),
    stock: Object.fromEntries(stock.map(({ id, ...levels }) => [id, levels])),
  };
}

/** The place of the reservation that the user has now. */
export function placeOf({ reservations, places }, userId) {
  const reservation = reservations.find((row) => row.userId === userId);
  return reservation && places.find(({ reservationId }) => reservationId === reservation.id);
}

/** From a text such as `12x1,13x2`. */
function parseWish(text) {
  return text.split(',').map((part) => {
    const [productId, quantity] = part.split('x').map(Number);
    return { productId, quantity };
  });
}
