const BLOCK = 1_000;
const BLOCKS_PER_STATEMENT = 50;

/**
 * Of 100 orders, 65 are paid, 5 refunded, 20 expired, 5 cancelled and 5 held. Keys and payment
 * references are in no order, as real ones are, and one reference in 35 is on two orders.
 */
const INSERT = `INSERT INTO orders (request_key, user_id, product_id, quantity, unit_price_cents,
    total_cents, status, created_at, expires_at, confirmed_at, cancelled_at, payment_ref, metadata,
    cancel_reason, restocked)
  SELECT CONCAT(buyer, ':', LEFT(SHA2(n, 256), 36)), buyer, 1 + CRC32(n) % 1000, 1 + n % 3, 4900, 4900 * (1 + n % 3),
    CASE WHEN kind < 65 THEN 'confirmed' WHEN kind < 75 THEN 'cancelled'
      WHEN kind < 95 THEN 'expired' ELSE 'held' END,
    at, at + INTERVAL 15 MINUTE, IF(kind < 70, at, NULL), IF(kind BETWEEN 65 AND 74, at, NULL),
    IF(kind < 70, CONCAT('pi_', LEFT(SHA2(IF(kind IN (1, 3), n - 1, n), 256), 24)), NULL),
    IF(kind < 70, JSON_OBJECT('address', CONCAT(n, ' Harbour Road, Saltmarsh')), NULL),
    IF(kind BETWEEN 65 AND 69, 'Returned', NULL), IF(kind BETWEEN 65 AND 74, TRUE, NULL)`;

/**
 * Adds orders, in whole thousands, to the tables of 0.1.0, with a row of the feed for every ten.
 * They are for migrating only: the stock does not match them.
 */
export async function addManyOrders(mysql, count) {
  const list = (length, first) =>
    Array.from({ length }, (_, index) => `SELECT ${first + index} AS n`).join(' UNION ALL ');
  const connection = await mysql.connect();
  try {
    await connection.query('SET sql_log_bin = 0');
    for (let block = 0; block < count / BLOCK; block += BLOCKS_PER_STATEMENT) {
      const blocks = Math.min(BLOCKS_PER_STATEMENT, count / BLOCK - block);
      await connection.query(`${INSERT} FROM (
        SELECT n, n % 100 AS kind, 1 + CRC32(-n) % ${count / 4} AS buyer,
          TIMESTAMP('2026-01-01') + INTERVAL n SECOND AS at
        FROM (SELECT blocks.n * ${BLOCK} + units.n AS n
          FROM (${list(blocks, block)}) AS blocks, (${list(BLOCK, 0)}) AS units) AS numbers
      ) AS drawn ORDER BY n`);
    }
    await connection.query(`INSERT INTO order_change_batches (size, occurred_at, changes)
      SELECT 1, created_at, JSON_ARRAY(JSON_ARRAY(CONCAT(id), 'placed')) FROM orders WHERE id % 10 = 0`);
  } finally {
    await connection.end();
  }
}
