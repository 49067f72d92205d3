// Orders of other shapes, and confirms. Each has products of its own, so that each can be counted alone.
import { ADMIN_TOKEN } from '../scripts/harness/index.js';
import { Catalogue } from './catalogue.js';
import { CATALOGUE, insertNumbered, TOKEN_BASE, TOKEN_PREFIX } from './seed.js';
import { Newcomers } from './shoppers.js';
import { countOrders, orderRequests } from './workloads.js';

/** @typedef {import('./workloads.js').Workload} Workload */

/** The first products of a `Catalogue`. */
const SPREAD = { first: CATALOGUE + 1, last: CATALOGUE + 1_000 };
const TO_CONFIRM = 3;
const FOR_NEWCOMERS = 5;
const NEWCOMERS_AFTER_ID = 10_000_000;
const PRICE_CENTS = 4_900;
const POINTS_EACH = 49;
/** More than any contender confirms. */
const PREPARED_PER_SECOND = 40_000;
/** The ids below this are kept for the orders to confirm, so that theirs have no gaps. */
const FIRST_PLACED_ID = 1_000_000_000;

/** Call it once, before any order is placed, and while no instance is running. */
export async function seedCheckout(mysql) {
  await new Catalogue(SPREAD.last - CATALOGUE).seed({ mysql });
  await mysql.query(`ALTER TABLE orders AUTO_INCREMENT = ${FIRST_PLACED_ID}`);
}

async function addProduct(mysql, columns, units) {
  const product = { name: 'Deck shoe', price_cents: PRICE_CENTS, ...columns };
  const { insertId } = await mysql.query('INSERT INTO products SET ?', [product]);
  await mysql.query('INSERT INTO stock (product_id, parent_id, total, available) VALUES (?)', [
    [insertId, columns.parent_id ?? null, units, units],
  ]);
  return Number(insertId);
}

/** A new parent with two variants. By default, no run reaches its limit or its capacity. */
export async function seedSale(mysql, { perUserLimit = 1e6, capacity = 1e9 } = {}) {
  const rules = { per_user_limit: perUserLimit, capacity, hold_seconds: 86_400 };
  const parentId = await addProduct(mysql, rules, 0);
  const addVariant = () => addProduct(mysql, { parent_id: parentId }, 1e9);
  return { parentId, variantIds: [await addVariant(), await addVariant()] };
}

/** Runs a query whose columns all count the same writes, and fails if they differ. */
async function agreedCount(mysql, sql) {
  const [counts] = await mysql.query(sql);
  const distinct = new Set(Object.values(counts).map(Number));
  if (distinct.size > 1) throw new Error(`These should be equal: ${JSON.stringify(counts)}`);
  return [...distinct][0];
}

/** @type {Workload} */
export const spreadOrders = {
  title: 'Orders over 1,000 products',
  requests: (rig) => ({
    ...orderRequests('<id>', rig),
    firstId: SPREAD.first,
    ids: SPREAD.last - SPREAD.first + 1,
  }),
  async stored({ mysql }) {
    const [{ orders, wrong }] = await mysql.query(
      `SELECT SUM(orders) AS orders, SUM(orders <> held) AS wrong FROM (
         SELECT held, (SELECT COUNT(*) FROM orders
           WHERE orders.product_id = stock.product_id AND status = 'held') AS orders
         FROM stock WHERE product_id BETWEEN ? AND ?) AS counted`,
      [SPREAD.first, SPREAD.last],
    );
    if (Number(wrong) > 0) throw new Error(`${wrong} products' orders and held units differ.`);
    return Number(orders);
  },
};

/**
 * Each order is the first request of its session and of its user.
 * @param {number} perSecond More than will be placed. A run that used up its shoppers would fail.
 * @returns {Workload}
 */
export function coldOrders(perSecond = 30_000) {
  const newcomers = new Newcomers(NEWCOMERS_AFTER_ID);
  return {
    title: 'Orders from cold sessions',
    seed: (rig, { firstNumber, seconds }) => newcomers.seed(rig, firstNumber + seconds * perSecond),
    requests() {
      const { line, body, connections } = orderRequests(FOR_NEWCOMERS, {});
      const headers = [`Authorization: Bearer ${TOKEN_PREFIX}<id>`, 'Idempotency-Key: <number>'];
      const firstId = TOKEN_BASE + newcomers.after + 1;
      return { line, body, connections, headers, firstId, ids: TOKEN_BASE };
    },
    stored: (rig) => countOrders(FOR_NEWCOMERS, rig),
  };
}

/** @returns {Workload} Every shopper has reserved the product, and none reaches its limit. */
export function limitedOrders() {
  let productId;
  return {
    title: 'Orders with a limit and a required reservation',
    // A limit's check reads the buyer's earlier orders, so each process gets a new product.
    async seed({ mysql, tokens }) {
      const rules = { per_user_limit: 1e6, requires_reservation: true, hold_seconds: 86_400 };
      productId = await addProduct(mysql, rules, 1e9);
      const insert = `INSERT INTO reservations (product_id, user_id) SELECT ${productId}, n`;
      await insertNumbered(mysql, [insert], { upTo: tokens.length });
    },
    requests: (rig) => orderRequests(productId, rig),
    stored: (rig) => countOrders(productId, rig),
  };
}

export const BASKETS = 'Two-line baskets';

/** @returns {Workload} For a sale from {@link seedSale}. */
export function basketsOf({ parentId, variantIds: [first, second] }) {
  const lines = `order_lines WHERE parent_id = ${parentId} AND status = 'held'`;
  return {
    title: BASKETS,
    requests: (rig) => ({
      ...orderRequests(parentId, rig),
      body: { lines: [first, second].map((productId) => ({ productId, quantity: 1 })) },
    }),
    stored: ({ mysql }) =>
      agreedCount(
        mysql,
        `SELECT
          (SELECT COUNT(*) FROM orders WHERE status = 'held' AND total_cents = ${2 * PRICE_CENTS}
           AND id IN (SELECT order_id FROM ${lines})) AS orders,
          (SELECT COUNT(*) / 2 FROM ${lines}) AS pairsOfLines,
          (SELECT held FROM stock WHERE product_id = ${first}) AS heldOfFirst,
          (SELECT held FROM stock WHERE product_id = ${second}) AS heldOfSecond`,
      ),
  };
}

/** @type {Workload} */
export const confirms = {
  title: 'Confirms',
  // The request numbered 0 confirms order 1, and so on.
  requests: () => ({
    line: 'POST /v1/admin/orders/<id>/confirm',
    headers: [`Authorization: Bearer ${ADMIN_TOKEN}`],
    body: { paymentRef: 'payment-<number>' },
    connections: 256,
    ids: FIRST_PLACED_ID - 1,
  }),
  // No cache holds orders, so a running instance need not be told of these.
  async prepare({ mysql, tokens }, { firstNumber, seconds }) {
    const [{ last }] = await mysql.query('SELECT MAX(id) AS last FROM orders WHERE id < ?', [
      FIRST_PLACED_ID,
    ]);
    const after = Number(last);
    const upTo = Math.ceil((firstNumber + seconds * PREPARED_PER_SECOND) / 1_000) * 1_000;
    if (upTo <= after) return;
    await mysql.query(
      'UPDATE stock SET available = available - ?, held = held + ? WHERE product_id = ?',
      [upTo - after, upTo - after, TO_CONFIRM],
    );
    const insert = `INSERT INTO orders (id, request_key, user_id, product_id, quantity,
        unit_price_cents, total_cents, created_at, expires_at)
      SELECT n, CONCAT(n, ':prepared'), n % ${tokens.length} + 1, ${TO_CONFIRM}, 1,
        ${PRICE_CENTS}, ${PRICE_CENTS}, NOW(), NOW() + INTERVAL 1 DAY`;
    await insertNumbered(mysql, [insert], { after, upTo });
  },
  stored: ({ mysql }) =>
    agreedCount(
      mysql,
      `SELECT
        (SELECT COUNT(*) FROM orders
         WHERE product_id = ${TO_CONFIRM} AND status = 'confirmed') AS orders,
        (SELECT COUNT(DISTINCT payment_ref) FROM orders) AS payments,
        (SELECT sold FROM stock WHERE product_id = ${TO_CONFIRM}) AS sold,
        (SELECT SUM(points) / ${POINTS_EACH} FROM order_points) AS earned,
        (SELECT SUM(delta) / ${POINTS_EACH} FROM point_entries) AS inLedgers,
        (SELECT SUM(balance) / ${POINTS_EACH} FROM point_balances) AS inBalances,
        (SELECT SUM(units) FROM product_sales WHERE period = 'all') AS rankedForAllTime,
        (SELECT SUM(units) FROM product_sales WHERE period <> 'all') AS rankedByDay`,
    ),
};
