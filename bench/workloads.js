import { BASELINE } from './rig.js';
import { CATALOGUE, ON_SALE, SOLD_OUT } from './seed.js';

/**
 * @typedef {import('./rig.js').Rig} Rig
 *
 * @typedef {object} Workload
 * @property {string} title
 * @property {(rig: Rig) => import('./load/wrk.js').Requests} requests
 * @property {(rig: Rig, run: { firstNumber: number, seconds: number }) => Promise<void>} [seed]
 *   Adds rows that must exist before the instance starts.
 * @property {(rig: Rig, instance: any, seconds: number) => Promise<void>} [warm] What it needs
 *   besides a warm-up of that length.
 * @property {(rig: Rig, run: { firstNumber: number, seconds: number }) => Promise<void>} [prepare]
 *   Adds the rows that a run will use up, or waits until they are ready.
 * @property {(rig: Rig, instance: any) => Promise<number>} [stored] A count that each accepted
 *   write raises by one.
 * @property {(rig: Rig) => Promise<() => Promise<void>>} [hold] Takes locks that make any write
 *   fail, for the length of a run, and gives their release.
 */

export const SIGNED_IN = 'Authorization: Bearer <token>';

export const orderRequests = (productId, { tokens }) => ({
  line: 'POST /v1/orders',
  headers: [SIGNED_IN, `Idempotency-Key: ${productId}-<number>`],
  body: { productId, quantity: 1 },
  connections: 256,
  tokens,
});

export async function countOrders(productId, { mysql }) {
  const [{ orders, held }] = await mysql.query(
    `SELECT held, (SELECT COUNT(*) FROM orders WHERE product_id = ? AND status = 'held') AS orders
     FROM stock WHERE product_id = ?`,
    [productId, productId],
  );
  if (orders !== held) throw new Error(`There are ${orders} orders, but ${held} units are held.`);
  return orders;
}

export async function countViews(productId, { redis }, { contender, api }) {
  if (contender === BASELINE) return Number(await redis.call('GET', `baseline:views:${productId}`));
  return (await api.get(`/v1/products/${productId}/stats`)).body.views;
}

/** @type {Workload} */
export const reads = {
  title: 'Product reads',
  requests: () => ({ line: 'GET /v1/products/<id>', connections: 128, ids: CATALOGUE }),
};

/** @type {Workload} */
export const orders = {
  title: 'Orders on one product',
  requests: (rig) => orderRequests(ON_SALE, rig),
  stored: (rig) => countOrders(ON_SALE, rig),
};

/** @type {Workload} */
export const reservations = {
  title: 'Reservations',
  requests: ({ tokens }) => ({
    line: 'POST /v1/products/<id>/reservations',
    headers: [SIGNED_IN],
    connections: 256,
    tokens,
    ids: CATALOGUE,
    requestsPerId: tokens.length,
  }),
  stored: async ({ mysql }) => (await mysql.query('SELECT COUNT(*) AS n FROM reservations'))[0].n,
};

/** @type {Workload} */
export const views = {
  title: 'Views',
  requests: () => ({ line: `POST /v1/products/${ON_SALE}/views`, connections: 128 }),
  stored: (rig, instance) => countViews(ON_SALE, rig, instance),
};

/** @type {Workload} */
export const soldOut = {
  title: 'Orders on a sold-out product',
  requests: (rig) => ({ ...orderRequests(SOLD_OUT, rig), refusal: 'sold_out' }),
  stored: (rig) => countOrders(SOLD_OUT, rig),
  async hold({ mysql }) {
    const connection = await mysql.connect();
    await connection.query(
      'BEGIN; SELECT * FROM stock JOIN products ON id = product_id WHERE id = ? FOR UPDATE',
      [SOLD_OUT],
    );
    return () => connection.end();
  },
};
