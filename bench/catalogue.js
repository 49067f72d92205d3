import { sendEach } from './load/connection.js';
import { CATALOGUE, SCATTER, seed } from './seed.js';

export const PAGE_SIZE = 20;
const IDS_PER_REQUEST = 500;

/** The large catalogue that shoppers browse. Its ids follow those of the rig's own products. */
export class Catalogue {
  firstId = CATALOGUE + 1;

  /** @param {number} size In whole thousands. */
  constructor(size = 100_000) {
    this.size = size;
    this.lastId = CATALOGUE + size;
  }

  /** Call it before adding any other product, and while no instance is running. */
  async seed({ mysql }) {
    const [isSeeded] = await mysql.query('SELECT 1 FROM products WHERE id = ?', [this.lastId]);
    if (!isSeeded)
      await seed(mysql, ['products', 'stock'], { after: CATALOGUE, upTo: this.lastId });
  }

  /** Popular products are scattered over the table, so that they share no page of it. */
  idOfRank(rank) {
    return this.firstId + ((rank * SCATTER) % this.size);
  }

  /** The request for a page of the list, from 0 and newest first, and the ids on that page. */
  page(number) {
    const cursor = this.lastId + 1 - number * PAGE_SIZE;
    const ids = Array.from({ length: PAGE_SIZE }, (_, index) => cursor - 1 - index);
    return { path: `/v1/products?cursor=${cursor}`, ids };
  }

  /** Reads every product once, in order of id, which fills whatever cache the contender has. */
  async warm(instance) {
    const requests = Array.from({ length: this.size / IDS_PER_REQUEST }, (_, block) => {
      const first = this.firstId + block * IDS_PER_REQUEST;
      const ids = Array.from({ length: IDS_PER_REQUEST }, (_, index) => first + index);
      return { line: `GET /v1/products?ids=${ids.join()}` };
    });
    await sendEach(instance.url, requests, { connections: 2 });
  }
}
