// What shoppers read besides one product after another. Ids vary, as those of different pages do.
import { PAGE_SIZE } from './catalogue.js';
import { CATALOGUE, SCATTER } from './seed.js';
import { reads, SIGNED_IN } from './workloads.js';

/**
 * @typedef {import('./workloads.js').Workload} Workload
 * @typedef {import('./catalogue.js').Catalogue} Catalogue
 */

const range = (length) => Array.from({ length }, (_, index) => index);

/** @returns {Workload} Like product reads in all else. */
const reading = (title, path, more = () => ({})) => ({
  title,
  requests: (rig) => ({ ...reads.requests(), line: `GET ${path}`, ...more(rig) }),
});

export const stockOfOne = reading('Stock of 1 product', '/v1/stock?productIds=<id>');

export const stockOfPage = reading(
  `Stock of ${PAGE_SIZE} products`,
  '/v1/stock?productIds=<choice>',
  () => ({
    choices: range(CATALOGUE).map((list) =>
      range(PAGE_SIZE)
        .map((place) => 1 + ((list + place * SCATTER) % CATALOGUE))
        .join(),
    ),
  }),
);

export const stats = reading("A product's stats", '/v1/products/<id>/stats');

export const me = reading('`GET /v1/me`', '/v1/me', ({ tokens }) => ({
  headers: [SIGNED_IN],
  tokens,
}));

/** @param {Catalogue} catalogue */
export const listPagesOf = (catalogue) =>
  reading('The list page', '<choice>', () => ({
    choices: range(CATALOGUE / PAGE_SIZE).map((number) => catalogue.page(number).path),
  }));

/**
 * @param {Catalogue} catalogue
 * @returns {Workload}
 */
export const skewedReadsOf = (catalogue) => ({
  ...reading(
    `Skewed reads over ${catalogue.size.toLocaleString('en-US')} products`,
    '/v1/products/<id>',
    () => ({ firstId: catalogue.firstId, ids: catalogue.size, idStep: SCATTER, skewed: true }),
  ),
  // L1 learns which products are popular only from the traffic itself.
  async warm(rig, instance, seconds) {
    await catalogue.warm(instance);
    await rig.run(instance, this, { seconds: 2 * seconds });
  },
});
