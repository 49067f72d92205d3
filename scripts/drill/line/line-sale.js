import { createProduct } from '../../harness/index.js';
import { isSuccess } from '../../sale/client.js';
import { statusIn } from '../../sale/order-calls.js';
import { Sale } from '../../sale/sale.js';
import { momentOf } from './told.js';

const DAY_MS = 86_400_000;

/** Puts a parent and its variants on sale by line, with the opening `opensInMs` from now. */
export async function openLine(client, { parent, variants, opensInMs }) {
  const create = async (fields) => {
    const { id } = await createProduct(client.instances[0].api, fields);
    return { id, ...fields };
  };
  const now = Date.now();
  const closesAt = new Date(now + DAY_MS);
  const main = await create({
    ...parent,
    priceCents: 0,
    stock: 0,
    allocation: 'line',
    reservationWindow: { opensAt: new Date(now - DAY_MS), closesAt },
    saleWindow: { opensAt: new Date(now + opensInMs), closesAt },
  });
  const wares = await Promise.all(variants.map((one) => create({ ...one, parentId: main.id })));
  return new LineSale(client, main, wares);
}

/** What entrants do in a line, each as a good client would, noting what it is told. */
class LineSale extends Sale {
  constructor(client, parent, wares) {
    super(client, parent, wares);
    const opensAt = momentOf(parent.saleWindow.opensAt.getTime());
    Object.assign(this.told, { opensAt, entrants: [], publications: [], endings: [] });
  }

  async join(shopper, wish) {
    const options = { body: { lines: wish }, expects: [201, 202] };
    await this.#step(shopper, { kind: 'join', wish }, 'reservations', options);
  }

  async withdraw(shopper) {
    const options = { route: `DELETE ${this.path}/reservations/me`, expects: [204] };
    await this.#step(shopper, { kind: 'withdraw' }, 'reservations/me', options);
  }

  /** Returns the shopper's `{ state, place, orderId }`, if there was an answer. */
  async readStanding(shopper) {
    const entrant = this.#entrantOf(shopper);
    const hasWithdrawn = entrant.steps.some(({ kind }) => kind === 'withdraw');
    const { body } = await this.read(`${this.path}/reservations/me`, {
      as: shopper,
      expects: hasWithdrawn ? [200, 'not_found'] : [200],
    });
    const { place, orderId } = body?.line ?? {};
    const isKnown = entrant.sightings.some((one) => one.place === place && one.orderId === orderId);
    if (place && !isKnown) entrant.sightings.push({ place, orderId });
    return body?.line;
  }

  async readProgress() {
    const answer = await this.read(`${this.path}/line`);
    if (!isSuccess(answer)) return;
    const { seedHash, seed } = answer.body;
    this.told.publications.push({ seedHash, seed, at: answer.answeredAt });
  }

  async orderPastTheLine(shopper, lines) {
    const key = `${this.id}-past-the-line`;
    await this.write('/v1/orders', { as: shopper, key, body: { lines }, expects: ['line_only'] });
  }

  pay(orderId) {
    return this.#endTurn(orderId, `/v1/admin/orders/${orderId}/confirm`, 'admin');
  }

  decline(shopper, orderId) {
    return this.#endTurn(orderId, `/v1/orders/${orderId}/cancel`, shopper);
  }

  async #endTurn(orderId, path, as) {
    const answer = await this.write(path, {
      as,
      expects: [200, 'order_expired', 'order_cancelled'],
    });
    const status = statusIn(answer);
    if (status) this.told.endings.push({ orderId, status, at: answer.answeredAt });
  }

  async #step(shopper, step, subpath, options) {
    const { steps } = this.#entrantOf(shopper);
    const sentAt = performance.now();
    const answer = await this.write(`${this.path}/${subpath}`, { as: shopper, ...options });
    const { answeredAt, wasRepeated = false } = answer;
    if (isSuccess(answer)) steps.push({ ...step, sentAt, answeredAt, wasRepeated });
  }

  #entrantOf({ id: userId }) {
    const { entrants } = this.told;
    const isOwn = (entrant) => entrant.userId === userId;
    if (!entrants.some(isOwn)) entrants.push({ userId, steps: [], sightings: [] });
    return entrants.find(isOwn);
  }
}
