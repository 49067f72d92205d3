import { isSuccess } from './client.js';
import { OrderCalls } from './order-calls.js';

const COUPON_LIFE_MS = 86_400_000;

/** What shoppers and the shop do in a sale, each as a good client would, noting what it is told. */
export class Sale {
  orders = new OrderCalls(this);
  #client;
  #confirmedReservations = new Set();

  constructor(client, parent, wares) {
    this.#client = client;
    this.id = parent.id;
    this.path = `/v1/products/${this.id}`;
    /** What can be ordered: the variants, and last the extra product. */
    this.wares = wares;
    /** @type {import('./told.js').Told} */
    this.told = {
      productId: this.id,
      products: [parent, ...wares],
      restocks: [],
      coupons: [],
      gifts: [],
      views: { sent: 0, acknowledged: 0 },
      reservations: { sent: new Set(), accepted: new Set() },
      orders: [],
    };
  }

  /** Sent once. */
  read(path, options) {
    const request = { route: `GET ${path}`, productId: this.id, expects: [200], ...options };
    return this.#client.send(request);
  }

  /** Repeated until its outcome is known. */
  write(path, options) {
    const { patienceMs } = options.as;
    const request = { route: `POST ${path}`, productId: this.id, patienceMs, ...options };
    return this.#client.insist(request);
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
    const answer = await this.write(`${this.path}/reservations`, options);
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

  async restock(productId, delta, key) {
    const body = { delta, reason: 'Found in the warehouse' };
    const path = `/v1/admin/products/${productId}/stock-adjustments`;
    const answer = await this.#createAsAdmin(path, `restock-${key}`, body);
    if (isSuccess(answer)) this.told.restocks.push({ productId, delta, at: answer.answeredAt });
  }

  /** Returns the coupon's id. A user gets at most one in each sale. */
  async grantCoupon({ id: userId }, discountCents) {
    const expiresAt = new Date(Date.now() + COUPON_LIFE_MS);
    const body = { code: `SALE-${this.id}`, discountCents, expiresAt };
    const path = `/v1/admin/users/${userId}/coupons`;
    const answer = await this.#createAsAdmin(path, `coupon-${userId}`, body);
    if (!isSuccess(answer)) return null;
    this.told.coupons.push({ id: answer.body.id, userId, discountCents });
    return answer.body.id;
  }

  /** A user gets at most one gift in each sale. */
  async givePoints({ id: userId }, points) {
    const reason = `Gift in sale ${this.id}`;
    const path = `/v1/admin/users/${userId}/points`;
    const answer = await this.#createAsAdmin(path, `points-${userId}`, { delta: points, reason });
    if (isSuccess(answer)) this.told.gifts.push({ userId, points, reason, at: answer.answeredAt });
  }

  #createAsAdmin(path, key, body) {
    return this.write(path, { as: 'admin', key: `${this.id}-${key}`, body, expects: [201] });
  }
}
