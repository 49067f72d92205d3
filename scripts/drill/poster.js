import { isSuccess } from '../sale/client.js';

/**
 * @typedef {import('../sale/client.js').Answer & { version: number }} Sighting
 */

/** A product that is edited and read all through the drill, to catch a stale answer. */
export class Poster {
  /** @type {Sighting[]} */
  edits = [];
  /** @type {Sighting[]} */
  reads = [];
  #client;
  #id;
  #price = 0;

  constructor(client, productId) {
    this.#client = client;
    this.#id = productId;
  }

  async read(sale, instance) {
    const request = { route: `GET /v1/products/${this.#id}`, productId: sale.id, expects: [200] };
    note(this.reads, await this.#client.send(request, instance));
  }

  /** Asks every instance the moment that the edit returns, when a stale answer is likeliest. */
  async edit(sale) {
    const answer = await this.#client.send({
      route: `PATCH /v1/admin/products/${this.#id}`,
      productId: sale.id,
      as: 'admin',
      body: { priceCents: ++this.#price },
      expects: [200],
    });
    note(this.edits, answer);
    await Promise.all(this.#client.instances.map((_, instance) => this.read(sale, instance)));
  }
}

function note(sightings, { body, ...answer }) {
  if (isSuccess(answer)) sightings.push({ ...answer, version: body.version });
}
