// The same crowd tries for the same few seats, once in a race and once in a line.
import { setTimeout as sleep } from 'node:timers/promises';
import { createProduct, mapConcurrent, until } from '../harness/index.js';
import { isSuccess } from '../sale/client.js';
import { withProgress } from './progress.js';

const LARGEST_CROWD = 1_000;
const SHARES = { eager: 0.1, seats: 0.05, returned: 0.02 };
const EAGER_PAUSE_MS = 100;
/** An ordinary client first tries within this long of the opening, and again as seldom. */
const ORDINARY_PAUSE_MS = 4_000;
const BETWEEN_RETURNS_MS = 50;
const JOINS_AT_ONCE = 100;
const DAY_MS = 86_400_000;

const openIn = (ms) => ({
  opensAt: new Date(Date.now() + ms),
  closesAt: new Date(Date.now() + 2 * DAY_MS),
});

export class Contest {
  #client;
  #mysql;

  constructor({ client, mysql, shoppers }) {
    this.#client = client;
    this.#mysql = mysql;
    this.crowd = shoppers.slice(0, LARGEST_CROWD);
    this.eager = this.crowd.slice(0, Math.ceil(this.crowd.length * SHARES.eager));
    this.ordinary = this.crowd.slice(this.eager.length);
    this.seats = Math.ceil(this.crowd.length * SHARES.seats);
    this.returned = Math.floor(this.crowd.length * SHARES.returned);
  }

  /**
   * Sells the seats, has some winners return theirs, and sells those again.
   * @param {'race' | 'line'} allocation
   * @returns {Promise<{ first: number, returned: number }>} How many of each the eager won.
   */
  async run(allocation) {
    const { api } = this.#client.instances[0];
    const isLine = allocation === 'line';
    const { id } = await createProduct(api, {
      name: `Front row, by ${allocation}`,
      stock: this.seats,
      perUserLimit: 1,
      saleWindow: openIn(DAY_MS),
      ...(isLine && { allocation, reservationWindow: openIn(-DAY_MS) }),
    });
    const over = new AbortController();
    const keepTrying = async (pauseMs, attempt) => {
      const pause = () => Promise.race([sleep(Math.random() * pauseMs), hasEnded]);
      do await pause();
      while (!over.signal.aborted && !(await attempt()));
    };
    const hasEnded = new Promise((resolve) => over.signal.addEventListener('abort', resolve));

    const orders = await withProgress(
      `By ${allocation}`,
      this.seats + this.returned,
      async (show) => {
        // The eager are first in the crowd, and are already hammering as the sale opens.
        if (isLine) await mapConcurrent(this.crowd, JOINS_AT_ONCE, (one) => this.#join(id, one));
        const clients = this.eager.map((shopper) =>
          keepTrying(EAGER_PAUSE_MS, async () => {
            if (isLine) await this.#join(id, shopper);
            return this.#order(id, shopper, isLine);
          }),
        );
        await api.admin.patch(`/v1/admin/products/${id}`, { body: { saleWindow: openIn(0) } });
        // In a line, an ordinary client has nothing to do but wait for its turn.
        for (const shopper of isLine ? [] : this.ordinary) {
          clients.push(keepTrying(ORDINARY_PAUSE_MS, () => this.#order(id, shopper, false)));
        }
        await this.#returnSome(id, await this.#awaitOrders(id, this.seats, show));
        const all = await this.#awaitOrders(id, this.seats + this.returned, show);
        over.abort();
        await Promise.all(clients);
        return all;
      },
    );

    const wonByEager = (some) =>
      some.filter(({ userId }) => this.eager.some((shopper) => shopper.id === userId)).length;
    return {
      first: wonByEager(orders.slice(0, this.seats)),
      returned: wonByEager(orders.slice(this.seats)),
    };
  }

  #join(productId, as) {
    const route = `POST /v1/products/${productId}/reservations`;
    return this.#client.insist({ route, productId, as, expects: [201, 202] });
  }

  async #order(productId, as, isLine) {
    const answer = await this.#client.send({
      route: 'POST /v1/orders',
      productId,
      as,
      key: `front-row-${productId}`,
      body: { productId, quantity: 1 },
      expects: isLine ? ['line_only'] : [201, 'sale_not_open', 'sold_out'],
    });
    return isSuccess(answer);
  }

  async #returnSome(productId, orders) {
    for (const { id, userId } of orders.slice(0, this.returned)) {
      const as = this.crowd.find((shopper) => shopper.id === userId);
      const route = `POST /v1/orders/${id}/cancel`;
      await this.#client.insist({ route, productId, as, expects: [200] });
      await sleep(BETWEEN_RETURNS_MS);
    }
  }

  async #awaitOrders(productId, count, show) {
    const sql = `SELECT id, user_id AS userId FROM orders WHERE product_id = ${productId} ORDER BY id`;
    let orders;
    const hasAll = async () => {
      orders = await this.#mysql.query(sql);
      show(orders.length);
      return orders.length >= count;
    };
    await until(hasAll, { timeout: 60_000, interval: 100 });
    return orders;
  }
}
