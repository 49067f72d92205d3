/**
 * @typedef {object} StoredOrder
 * @property {string} id
 * @property {string} key
 * @property {number} userId
 * @property {number} quantity
 * @property {string} status
 * @property {boolean} isDue Its hold's time has passed.
 *
 * @typedef {object} Stored What MySQL holds of one sale.
 * @property {{ total: number, available: number, held: number, sold: number }} stock
 * @property {StoredOrder[]} orders
 * @property {number[]} reservations Each row's user.
 * @property {number} views As of the counters' last checkpoint.
 */

const SNAPSHOT = `
  SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
  START TRANSACTION WITH CONSISTENT SNAPSHOT;
  SELECT total, available, held, sold FROM stock WHERE product_id = ?;
  SELECT CAST(id AS CHAR) AS id, request_key, user_id, quantity, status,
    expires_at <= UTC_TIMESTAMP(3) AS is_due FROM orders WHERE product_id = ?;
  SELECT user_id FROM reservations WHERE product_id = ?;
  SELECT total FROM breakwater_counter_totals WHERE name = 'all:views' AND item = ?;
  COMMIT`;

/**
 * Reads the tables themselves, so that the API is not the witness in its own case.
 * @returns {Promise<Stored>}
 */
export async function readStored(mysql, productId) {
  const ids = [productId, productId, productId, String(productId)];
  const [, , [stock], orders, reservations, [views]] = await mysql.query(SNAPSHOT, ids);
  return {
    stock,
    orders: orders.map((row) => ({
      id: row.id,
      key: row.request_key.toString().replace(`${row.user_id}:`, ''),
      userId: row.user_id,
      quantity: row.quantity,
      status: row.status,
      isDue: row.is_due === 1,
    })),
    reservations: reservations.map((row) => row.user_id),
    views: views?.total ?? 0,
  };
}
