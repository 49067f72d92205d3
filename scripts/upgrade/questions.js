import { until } from '../harness/index.js';

/**
 * @typedef {object} Question A GET, as the admin unless it has a session's token.
 * @property {string} path
 * @property {string} [token]
 * @property {boolean} [warms] Also asked before the crash, so that the caches hold its values.
 */

/**
 * None may depend on today's date, so the leaderboards are asked for all time only.
 * @returns {Question[]}
 */
export function questionsAbout({ users, products, orders, feedCursor }) {
  const productIds = Object.values(products);
  const ofUser = ({ id, token }) => [
    ...['', '/points', '/coupons', '/orders', '/home'].map((part) => ({
      path: `/v1/me${part}`,
      token,
    })),
    { path: `/v1/users/${id}` },
    ...['', '/points', '/coupons'].map((part) => ({ path: `/v1/admin/users/${id}${part}` })),
  ];
  const ofProduct = (id) => [
    `/v1/products/${id}`,
    ...['', '/stock', '/stock-adjustments', '/orders.csv'].map(
      (part) => `/v1/admin/products/${id}${part}`,
    ),
  ];
  const settled = [
    ...productIds.flatMap(ofProduct),
    ...Object.values(orders).map((id) => `/v1/admin/orders/${id}`),
    ...['held', 'confirmed', 'cancelled', 'expired'].map((one) => `/v1/admin/orders?status=${one}`),
    `/v1/admin/products/${products.lantern}/orders`,
    '/v1/products',
    `/v1/products?ids=${productIds.join()}`,
    `/v1/stock?productIds=${productIds.join()}`,
    '/v1/admin/stock',
    '/v1/leaderboards/sales?period=all',
  ];
  const changedByRecovery = [
    `/v1/admin/order-changes?cursor=${feedCursor}&limit=100`,
    '/v1/admin/order-changes?limit=100',
    `/v1/products/${products.lantern}/stats`,
    '/v1/leaderboards/views?period=all',
  ];
  const reservationOf = ({ token }) => ({
    path: `/v1/products/${products.ticket}/reservations/me`,
    token,
  });
  return [
    ...Object.values(users)
      .flatMap(ofUser)
      .map((question) => ({ ...question, warms: true })),
    ...settled.map((path) => ({ path, warms: true })),
    ...changedByRecovery.map((path) => ({ path })),
    ...Object.values(users).map(reservationOf),
  ];
}

/** @param {Question} question */
export async function ask(api, { path, token }) {
  const caller = path.startsWith('/v1/admin/') ? api.admin : api;
  const { status, body } = await caller.get(path, token && { token });
  // A problem's wording and request id are no part of the promise.
  return { status, body: status < 400 ? body : { code: body.code } };
}

/** Waits until the reservations and views that the crash left pending have arrived. */
export async function awaitPendingWrites(api, { products, reservedBy, views }) {
  const read = async (path) => (await ask(api, { path })).body;
  const hasArrived = async () => {
    const { items } = await read(`/v1/admin/products/${products.ticket}/reservations`);
    const stats = await read(`/v1/products/${products.lantern}/stats`);
    return items.length >= reservedBy.length && stats.views >= views;
  };
  await until(hasArrived, { timeout: 30_000 });
}
