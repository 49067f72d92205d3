import { createProduct } from '../harness/index.js';
import { isSuccess, isUnknown } from './client.js';

const DAY_MS = 86_400_000;
/** Refusals of a payment or a cancellation, which say what became of the order instead. */
const STATUS_BY_CODE = {
  order_confirmed: 'confirmed',
  order_cancelled: 'cancelled',
  order_expired: 'expired',
};

/**
 * @typedef {object} ToldOrder All that was said of one idempotency key.
 * @property {string} key
 * @property {number} userId
 * @property {number} quantity
 * @property {number} sentAt
 * @property {{ id: string, at: number }[]} placements One for each 201.
 * @property {{ status: string, at: number }[]} statuses
 * @property {{ code: string, sentAt: number, answeredAt: number }[]} refusals
 *
 * @typedef {object} Told What the clients of one sale were told.
 * @property {number} productId
 * @property {number} stock At the start.
 * @property {number} perUserLimit
 * @property {{ delta: number, at: number }[]} restocks
 * @property {{ sent: number, acknowledged: number }} views
 * @property {{ sent: Set<number>, accepted: Set<number> }} reservations By user id.
 * @property {ToldOrder[]} orders
 */

/** Puts a product on sale, with reservations open. */
export async function openSale(client, { stock, perUserLimit, ...product }) {
  const reservationWindow = {
    opensAt: new Date(Date.now() - DAY_MS),
    closesAt: new Date(Date.now() + DAY_MS),
  };
  const fields = { ...product, stock, perUserLimit, reservationWindow };
  const { id } = await createProduct(client.instances[0].api, fields);
  return new Sale(client, { productId: id, stock, perUserLimit });
}

/** What shoppers and the shop do in a sale, each as a good client would, noting what it is told. */
class Sale {
  #client;
  #confirmedReservations = new Set();

  constructor(client, terms) {
    this.#client = client;
    this.id = terms.productId;
    this.path = `/v1/products/${this.id}`;
    /** @type {Told} */
    this.told = {
      ...terms,
      restocks: [],
      views: { sent: 0, acknowledged: 0 },
      reservations: { sent: new Set(), accepted: new Set() },
      orders: [],
    };
  }

  read(path, options) {
    const request = { route: `GET ${path}`, productId: this.id, expects: [200], ...options };
    return this.#client.send(request);
  }

  /** A view has no key, so a repeat would count again. */
  async view(shopper) {
    const answer = await this.#client.send({
      route: `POST ${this.path}/views`,
      productId: this.id,
      body: { visitorId: String(shopper.id) },
      expects: [204],
    });
    const neverArrived = ['ECONNREFUSED', 'starting'].includes(answer.code);
    if (!neverArrived) this.told.views.sent++;
    if (isSuccess(answer)) this.told.views.acknowledged++;
  }

  async reserve(shopper, waitMs) {
    const { sent, accepted } = this.told.reservations;
    sent.add(shopper.id);
    const options = { as: shopper, waitMs, expects: [201, 202] };
    const answer = await this.#write(`${this.path}/reservations`, options);
    if (isSuccess(answer)) accepted.add(shopper.id);
    if (answer.status === 201) this.#confirmedReservations.add(shopper.id);
  }

  /** After `reserve`, it is never missing, and never goes back from confirmed. */
  async readReservation(shopper) {
    const wasConfirmed = this.#confirmedReservations.has(shopper.id);
    const { body } = await this.read(`${this.path}/reservations/me`, {
      as: shopper,
      isTrue: ({ status }) => status === 'confirmed' || (status === 'pending' && !wasConfirmed),
    });
    if (body?.status === 'confirmed') this.#confirmedReservations.add(shopper.id);
  }

  /** @returns {ToldOrder} An order with a key of its own, to `place` once or more. */
  draft(shopper, quantity) {
    const order = {
      key: `${this.id}-${this.told.orders.length}`,
      userId: shopper.id,
      quantity,
      sentAt: performance.now(),
      placements: [],
      statuses: [],
      refusals: [],
    };
    this.told.orders.push(order);
    return order;
  }

  async place(shopper, order) {
    const answer = await this.#write('/v1/orders', {
      as: shopper,
      key: order.key,
      body: { productId: this.id, quantity: order.quantity },
      expects: [201, 'sold_out', 'limit_reached'],
    });
    if (isUnknown(answer)) return;
    const { code, sentAt, answeredAt } = answer;
    if (isSuccess(answer)) order.placements.push({ id: answer.body.id, at: answeredAt });
    else order.refusals.push({ code, sentAt, answeredAt });
    noteStatus(order, answer);
  }

  async pay(order) {
    const options = { as: 'admin', expects: [200, 'order_cancelled', 'order_expired'] };
    noteStatus(order, await this.#write(`/v1/admin/orders/${idOf(order)}/confirm`, options));
  }

  async cancel(shopper, order) {
    const options = { as: shopper, expects: [200, 'order_confirmed', 'order_expired'] };
    noteStatus(order, await this.#write(`/v1/orders/${idOf(order)}/cancel`, options));
  }

  async readOrder(shopper, order) {
    noteStatus(order, await this.read(`/v1/orders/${idOf(order)}`, { as: shopper }));
  }

  async restock(delta, key) {
    const answer = await this.#write(`/v1/admin/products/${this.id}/stock-adjustments`, {
      as: 'admin',
      key: `${this.id}-${key}`,
      body: { delta, reason: 'Found in the warehouse' },
      expects: [201],
    });
    if (isSuccess(answer)) this.told.restocks.push({ delta, at: answer.answeredAt });
  }

  #write(path, options) {
    const { patienceMs } = options.as;
    const request = { route: `POST ${path}`, productId: this.id, patienceMs, ...options };
    return this.#client.insist(request);
  }
}

/** @param {ToldOrder} order */
export const isPlaced = ({ placements }) => placements.length > 0;

const idOf = ({ placements }) => placements[0].id;

function noteStatus(order, answer) {
  const status = isSuccess(answer) ? answer.body.status : STATUS_BY_CODE[answer.code];
  if (status) order.statuses.push({ status, at: answer.answeredAt });
}
