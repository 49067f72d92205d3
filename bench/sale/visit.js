// What one shopper does, the same for every contender. docs/performance.md describes it.
import { ADMIN_TOKEN } from '../../scripts/harness/index.js';
import { tokenOf } from '../shoppers.js';
import { zipf } from '../traffic.js';

/** The product that everyone has come for. No other workload orders or views it. */
export const HOT_PRODUCT = 4;

/** The shares are of all visits, except that of those who pay. */
export const MIX = {
  listPages: 50,
  productsBrowsed: 3,
  hotPolls: 2,
  reserve: 0.6,
  /** Each of these has reserved it. */
  orderHot: 0.3,
  /** Each orders the last product that they browsed. */
  orderOther: 0.2,
  /** Of those who ordered. */
  pay: 0.8,
};

const PAYMENT_SERVICE = [`Authorization: Bearer ${ADMIN_TOKEN}`];

/**
 * @typedef {import('../load/to-http.js').Request & { expected: number[], adds?: string }} Step
 *   `adds` names the stored count that its success raises by one.
 */

const read = (path, headers) => ({ line: `GET ${path}`, headers, expected: [200] });
const poll = (ids) => read(`/v1/stock?productIds=${ids}`);

/**
 * @param {import('../catalogue.js').Catalogue} catalogue
 * @returns {(userId: number, draw: () => number) => Generator<Step, void, string>} The steps of a
 *   visit, given fractions to choose by. Each step is handed the body of its answer.
 */
export function visitsTo(catalogue) {
  const productRank = zipf(catalogue.size);
  const pageRank = zipf(MIX.listPages);

  return function* visit(userId, draw) {
    const signedIn = [`Authorization: Bearer ${tokenOf(userId)}`];
    const view = (id, adds) => ({
      line: `POST /v1/products/${id}/views`,
      body: { visitorId: `visitor-${userId}` },
      expected: [204],
      adds,
    });

    yield read('/v1/me', signedIn);
    const page = catalogue.page(pageRank(draw()));
    yield read(page.path);
    yield poll(page.ids);

    let browsed;
    for (let count = 0; count < MIX.productsBrowsed; count++) {
      browsed = catalogue.idOfRank(productRank(draw()));
      yield read(`/v1/products/${browsed}`);
      yield view(browsed);
      yield poll(browsed);
    }

    const hot = `/v1/products/${HOT_PRODUCT}`;
    yield read(hot);
    yield view(HOT_PRODUCT, 'hotViews');
    yield read(`${hot}/stats`);
    for (let count = 0; count < MIX.hotPolls; count++) yield poll(HOT_PRODUCT);

    const intent = draw();
    if (intent < MIX.reserve) {
      const line = `POST ${hot}/reservations`;
      yield { line, headers: signedIn, expected: [201, 202], adds: 'reservations' };
    }
    if (intent >= MIX.orderHot && intent < 1 - MIX.orderOther) return;
    const order = yield {
      line: 'POST /v1/orders',
      headers: [...signedIn, 'Idempotency-Key: sale'],
      body: { productId: intent < MIX.orderHot ? HOT_PRODUCT : browsed, quantity: 1 },
      expected: [201],
      adds: 'orders',
    };
    if (draw() >= MIX.pay) return;
    yield {
      line: `POST /v1/admin/orders/${JSON.parse(order).id}/confirm`,
      headers: PAYMENT_SERVICE,
      body: { paymentRef: `sale-${userId}` },
      expected: [200],
      adds: 'payments',
    };
  };
}
