import { createHmac } from 'node:crypto';
import { between, bodyOf, inSeconds, patchProduct } from '../orders/support.js';
import { mapConcurrent, until } from '../support/index.js';

/** The settings of a line that is gathering, and does not open by itself during a test. */
export const lineRules = (rules = {}) => ({
  allocation: 'line',
  reservationWindow: between(-600, 3_600),
  saleWindow: between(1_800, 3_600),
  ...rules,
});

/** `lines` are pairs of a product and a quantity, which is 1 if left out. */
export function join(api, { token }, { id }, lines?) {
  const body = lines && {
    lines: lines.map(([product, quantity = 1]) => ({ productId: product.id, quantity })),
  };
  return api.post(`/v1/products/${id}/reservations`, { token, body });
}

export const joinAll = (api, shoppers, ...rest) =>
  mapConcurrent(shoppers, 50, (shopper) => bodyOf(join(api, shopper, ...rest)));

export const leave = (api, { token }, { id }) =>
  api.delete(`/v1/products/${id}/reservations/me`, { token });

export const entryOf = (api, { token }, { id }) =>
  api.get(`/v1/products/${id}/reservations/me`, { token });

export const standingOf = async (...args) => (await bodyOf(entryOf(...args))).line;

export const standingsOf = (api, shoppers, product) =>
  mapConcurrent(shoppers, 50, (shopper) => standingOf(api, shopper, product));

export const statesOf = async (...args) => (await standingsOf(...args)).map(({ state }) => state);

export const progressOf = (api, { id }) => bodyOf(api.get(`/v1/products/${id}/line`));

/** Waits until the public progress has these fields, and returns it. */
export async function untilProgress(api, product, wanted, options?) {
  let progress;
  await until(async () => {
    progress = await progressOf(api, product);
    return Object.entries(wanted).every(([field, value]) => progress[field] === value);
  }, options);
  return progress;
}

export const openNow = (api, product) =>
  bodyOf(
    patchProduct(api, product, {
      saleWindow: { opensAt: inSeconds(0), closesAt: inSeconds(3_600) },
    }),
  );

export async function draw(api, product) {
  await openNow(api, product);
  return untilProgress(api, product, { state: 'serving' });
}

export function restock(api, { id }, delta) {
  const request = { key: crypto.randomUUID(), body: { delta, reason: 'Delivery' } };
  return bodyOf(api.admin.post(`/v1/admin/products/${id}/stock-adjustments`, request));
}

/** The published rule, written without the product's code. */
export function inDrawOrder(seed, shoppers) {
  const tickets = new Map(
    shoppers.map(({ id }) => [id, createHmac('sha256', seed).update(`${id}`).digest('hex')]),
  );
  return shoppers.toSorted((a, b) => (tickets.get(a.id) < tickets.get(b.id) ? -1 : 1));
}

/** Tests read the seed early, to give chosen places chosen wishes. */
export async function secretSeedOf(api, mysql, product) {
  await progressOf(api, product);
  return (await mysql.query('SELECT seed FROM sale_lines WHERE product_id = ?', [product.id]))[0]
    .seed;
}
