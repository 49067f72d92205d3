import { isSuccess, isUnknown } from './client.js';

/** Refusals of a payment or a cancellation, which say what became of the order instead. */
const STATUS_BY_CODE = {
  order_confirmed: 'confirmed',
  order_cancelled: 'cancelled',
  order_expired: 'expired',
};

/** Places, pays, cancels and refunds the orders of one sale, noting what it is told. */
export class OrderCalls {
  #sale;

  /** @param {import('./sale.js').Sale} sale */
  constructor(sale) {
    this.#sale = sale;
  }

  /** @returns {import('./told.js').ToldOrder} One with a key of its own, to `place` once or more. */
  draft(shopper, lines, { couponId = null, points = 0 } = {}) {
    const { id, told } = this.#sale;
    const order = {
      key: `${id}-${told.orders.length}`,
      userId: shopper.id,
      lines,
      couponId,
      points,
      sentAt: performance.now(),
      placements: [],
      statuses: [],
      refusals: [],
      refunds: [],
    };
    told.orders.push(order);
    return order;
  }

  async place(shopper, order) {
    const { key, lines, couponId, points } = order;
    const isPlain = lines.length === 1 && couponId === null && points === 0;
    const answer = await this.#sale.write('/v1/orders', {
      as: shopper,
      key,
      body: isPlain ? lines[0] : { lines, couponId, points },
      expects: [201, 'sold_out', 'limit_reached', 'coupon_redeemed', 'insufficient_points'],
    });
    if (isUnknown(answer)) return;
    const { body, code, sentAt, answeredAt } = answer;
    if (isSuccess(answer)) order.placements.push({ id: body.id, bill: body, at: answeredAt });
    else order.refusals.push({ code, productId: body?.productId, sentAt, answeredAt });
    noteStatus(order, answer);
  }

  async read(shopper, order) {
    noteStatus(order, await this.#sale.read(`/v1/orders/${idOf(order)}`, { as: shopper }));
  }

  async pay(order) {
    const options = { as: 'admin', expects: [200, 'order_cancelled', 'order_expired'] };
    noteStatus(order, await this.#sale.write(`/v1/admin/orders/${idOf(order)}/confirm`, options));
  }

  async cancel(shopper, order) {
    const options = { as: shopper, expects: [200, 'order_confirmed', 'order_expired'] };
    noteStatus(order, await this.#sale.write(`/v1/orders/${idOf(order)}/cancel`, options));
  }

  /** @returns {import('./told.js').ToldRefund} One with a key of its own, to `refund` once or more. */
  draftRefund(order, lines, restock) {
    const key = `${order.key}-${order.refunds.length}`;
    const refund = { key, lines, restock, sentAt: performance.now(), receipts: [], refusals: [] };
    order.refunds.push(refund);
    return refund;
  }

  async refund(order, { key, lines, restock, receipts, refusals }) {
    const answer = await this.#sale.write(`/v1/admin/orders/${idOf(order)}/refunds`, {
      as: 'admin',
      key,
      body: { lines, restock, reason: 'Returned' },
      // The refund of an order's last unit cancels the order.
      expects: [201, 'refund_too_large', 'order_cancelled'],
    });
    if (isUnknown(answer)) return;
    const { body, code, answeredAt: at } = answer;
    if (isSuccess(answer)) receipts.push({ id: body.id, amountCents: body.amountCents, at });
    else refusals.push(code);
  }
}

const idOf = ({ placements }) => placements[0].id;

/** What an answer says of its order's status, if anything. */
export const statusIn = (answer) =>
  isSuccess(answer) ? answer.body.status : STATUS_BY_CODE[answer.code];

function noteStatus(order, answer) {
  const status = statusIn(answer);
  if (status) order.statuses.push({ status, at: answer.answeredAt });
}
