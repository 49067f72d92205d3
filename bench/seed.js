export const CATALOGUE = 1_000;
/** Has more stock than any run can sell. */
export const ON_SALE = 1;
export const SOLD_OUT = 2;
/** A prime, so that stepping by it visits every id once before any comes again. */
export const SCATTER = 7_919;

/** A session's token is this prefix and then `TOKEN_BASE` plus the user's id: 43 characters. */
export const TOKEN_PREFIX = 'benchmark-'.padEnd(33, '0');
export const TOKEN_BASE = 1_000_000_000;

const BLOCK = 1_000;
const BLOCKS_PER_STATEMENT = 50;

/** Each makes one row for each number `n`. */
const INSERTS = {
  users: `INSERT INTO users (id, email, nickname)
    SELECT n, CONCAT(n, '@example.com'), CONCAT('Shopper ', n)`,
  // The hash is SHA-256 in base64url, without its padding.
  sessions: `INSERT INTO sessions (token_hash, user_id, expires_at)
    SELECT LEFT(REPLACE(REPLACE(TO_BASE64(UNHEX(SHA2(
        CONCAT('${TOKEN_PREFIX}', ${TOKEN_BASE} + n), 256))), '+', '-'), '/', '_'), 43),
      n, UTC_DATE() + INTERVAL 30 DAY`,
  products: `INSERT INTO products (id, name, description, price_cents, hold_seconds,
      reservation_opens_at, reservation_closes_at)
    SELECT n, CONCAT('Storm lantern ', n), 'Brass, with a wick that lasts the night.', 4900, 86400,
      UTC_DATE() - INTERVAL 1 DAY, UTC_DATE() + INTERVAL 7 DAY`,
  stock: `INSERT INTO stock (product_id, total, available)
    SELECT n, IF(n = ${SOLD_OUT}, 0, 1e9), IF(n = ${SOLD_OUT}, 0, 1e9)`,
  orders: `INSERT INTO orders (request_key, user_id, product_id, quantity, unit_price_cents,
      total_cents, status, created_at, expires_at)
    SELECT CONCAT(n, ':seeded'), n, n, 1, 4900, 4900, 'expired', NOW(), NOW()`,
};

/**
 * Adds rows `after + 1` to `upTo`, in whole thousands, to each table. They stay out of the binlog,
 * like those of a restored backup, so no instance may be running.
 * @param {(keyof typeof INSERTS)[]} tables
 */
export async function seed(mysql, tables, range) {
  await insertNumbered(
    mysql,
    tables.map((table) => INSERTS[table]),
    range,
  );
  // The shop would otherwise register these ids in the background, during the measurement.
  for (const table of tables.filter((name) => name === 'users' || name === 'products')) {
    await mysql.query(
      `SET sql_log_bin = 0;
       INSERT IGNORE INTO ${table.slice(0, -1)}_ids (id, created_at)
         SELECT id, created_at FROM ${table} WHERE id > ? AND id <= ?;
       SET sql_log_bin = 1`,
      [range.after ?? 0, range.upTo],
    );
  }
}

/**
 * Runs each `INSERT … SELECT` on the numbers `n` from `after + 1` to `upTo`, in whole thousands,
 * without the binlog.
 * @param {string[]} inserts
 */
export async function insertNumbered(mysql, inserts, { after = 0, upTo }) {
  const list = (length, first) =>
    Array.from({ length }, (_, index) => `SELECT ${first + index} AS n`).join(' UNION ALL ');
  const connection = await mysql.connect();
  try {
    await connection.query('SET sql_log_bin = 0');
    for (let block = after / BLOCK; block < upTo / BLOCK; block += BLOCKS_PER_STATEMENT) {
      const blocks = Math.min(BLOCKS_PER_STATEMENT, upTo / BLOCK - block);
      const numbers = `SELECT blocks.n * ${BLOCK} + units.n AS n
        FROM (${list(blocks, block)}) AS blocks, (${list(BLOCK, 1)}) AS units`;
      for (const insert of inserts) {
        await connection.query(`${insert} FROM (${numbers}) AS numbers ORDER BY n`);
      }
    }
  } finally {
    await connection.end();
  }
}
