// The sales and workloads of `--line`. Seed only while no instance is running.
import { until } from '../scripts/harness/index.js';
import { insertNumbered } from './seed.js';
import { reservations, SIGNED_IN } from './workloads.js';

/** @typedef {import('./workloads.js').Workload} Workload */

const DAY_MS = 86_400_000;
/** More than an instance accepts. */
const JOINS_PER_SECOND = 50_000;

const inDays = (days) => new Date(Date.now() + days * DAY_MS);

/** Makes every id up to `count` a user's. The rig's shoppers keep theirs. */
export function seedUsers(mysql, count) {
  const insert = `INSERT IGNORE INTO users (id, email, nickname)
    SELECT n, CONCAT(n, '@example.com'), CONCAT('Shopper ', n)`;
  return insertNumbered(mysql, [insert], { upTo: count });
}

/**
 * Adds `count` lines that are gathering and have no stock, with consecutive ids. A line's first
 * variant has the line's id plus `count`, and its second the line's id plus twice `count`.
 */
async function seedLines(mysql, count) {
  const [{ last }] = await mysql.query('SELECT MAX(id) AS last FROM products');
  const firstId = Number(last) + 1;
  const ids = Array.from({ length: count }, (_, index) => firstId + index);
  const variants = [1, 2].flatMap((nth) => ids.map((id) => [id + nth * count, id]));
  const windows = [-1, 7, 2, 7].map((days) => inDays(days).toISOString().slice(0, 10));
  await mysql.query(
    `INSERT INTO products (id, name, price_cents, allocation, per_user_limit, hold_seconds,
       reservation_opens_at, reservation_closes_at, sale_opens_at, sale_closes_at) VALUES ?`,
    [ids.map((id) => [id, 'Deck shoe', 4_900, 'line', 1, 86_400, ...windows])],
  );
  await mysql.query('INSERT INTO products (id, parent_id, name, price_cents) VALUES ?', [
    variants.map((variant) => [...variant, 'Deck shoe', 4_900]),
  ]);
  await mysql.query('INSERT INTO stock (product_id, parent_id, total, available) VALUES ?', [
    [...ids.map((id) => [id, null]), ...variants].map((product) => [...product, 0, 0]),
  ]);
  return firstId;
}

/** A line that the users 1 to `entrants` have joined. Half of them wish for each variant. */
export async function seedFullLine(mysql, entrants) {
  const id = await seedLines(mysql, 1);
  const insert = `INSERT INTO reservations (product_id, user_id, wish, created_at)
    SELECT ${id}, n, CONCAT(${id + 1} + n % 2, 'x1'), UTC_TIMESTAMP() - INTERVAL 1 HOUR`;
  await insertNumbered(mysql, [insert], { upTo: entrants });
  return { id, entrants, variantIds: [id + 1, id + 2] };
}

export const JOINS = 'Joining a line';

/**
 * Seeds enough lines that no shopper joins one twice in `seconds` of load.
 * @returns {Promise<Workload>}
 */
export async function seedJoins({ mysql, tokens }, seconds) {
  const count = Math.ceil((seconds * JOINS_PER_SECOND) / tokens.length);
  const firstId = await seedLines(mysql, count);
  const range = [firstId, firstId + count - 1];
  return {
    title: JOINS,
    requests: (rig) => ({
      ...reservations.requests(rig),
      body: { lines: [{ productId: '<variantId>', quantity: 1 }] },
      firstId,
      ids: count,
      variantOffset: count,
    }),
    // Setting up many lines at once is no part of joining one.
    prepare: () =>
      until(
        async () => {
          const [{ ready }] = await mysql.query(
            'SELECT COUNT(opens_at) AS ready FROM sale_lines WHERE product_id BETWEEN ? AND ?',
            range,
          );
          return Number(ready) === count;
        },
        { timeout: 60_000, interval: 100 },
      ),
    async stored() {
      const [{ joined }] = await mysql.query(
        `SELECT COUNT(*) AS joined FROM reservations
         WHERE product_id BETWEEN ? AND ? AND wish = CONCAT(product_id + ?, 'x1')`,
        [...range, count],
      );
      return Number(joined);
    },
  };
}

export const POLLS = "Polling one's place";

/** @returns {Workload} */
export function pollsOf({ id }, tokens) {
  return {
    title: POLLS,
    requests: () => ({
      line: `GET /v1/products/${id}/reservations/me`,
      headers: [SIGNED_IN],
      connections: 128,
      tokens,
    }),
  };
}
