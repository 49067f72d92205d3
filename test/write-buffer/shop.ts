import { createProduct } from '../support/index.js';

const HOUR_MS = 3_600_000;

export const windowFrom = (opensInHours: number, closesInHours: number) => ({
  opensAt: new Date(Date.now() + opensInHours * HOUR_MS).toISOString(),
  closesAt: new Date(Date.now() + closesInHours * HOUR_MS).toISOString(),
});

export const createReservable = ({ api }, overrides = {}) =>
  createProduct(api, { reservationWindow: windowFrom(-1, 1), ...overrides });

export const reserve = ({ api }, product, { token }, headers?: Record<string, string>) =>
  api.post(`/v1/products/${product.id}/reservations`, { token, headers });

/** The reservation's status, or the HTTP status if that is not 200. */
export async function statusOf({ api }, product, { token }) {
  const { status, body } = await api.get(`/v1/products/${product.id}/reservations/me`, { token });
  return status === 200 ? body.status : status;
}

export const bufferStatus = async ({ api }) =>
  (await api.get('/health/ready')).body.checks['buffer-reservations'].status;

/** The users that MySQL has for the product, in order. */
export async function reservedBy(mysql, product): Promise<number[]> {
  const sql = 'SELECT user_id FROM reservations WHERE product_id = ? ORDER BY user_id';
  return (await mysql.query(sql, [product.id])).map((row) => row.user_id);
}

export const sortedIds = (shoppers) => shoppers.map(({ id }) => id).sort((a, b) => a - b);
