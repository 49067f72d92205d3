import {
  listPagesOf,
  me,
  skewedReadsOf,
  stats,
  stockOfOne,
  stockOfPage,
} from '../browsing-workloads.js';
import { coldOrders, limitedOrders, spreadOrders } from '../checkout-workloads.js';
import { atLeast, target, whole } from '../report/targets.js';
import { BASELINE, FASTIFY, SOCKET } from '../rig.js';
import { orders, reads, reservations, soldOut, views } from '../workloads.js';

/**
 * @typedef {{ must?: number, aim?: number }} Goal For Breakwater's rate divided by another.
 *
 * @typedef {object} Entry
 * @property {import('../workloads.js').Workload} workload
 * @property {Record<string, Goal>} [rivals] The other contenders that run it.
 * @property {Goal & { name: string }} [reference] The entry that it is compared with.
 * @property {(result: object) => object[]} [economies] What else Breakwater's runs must show.
 */

/**
 * The headline's single routes, in the order of a round, by their names on the command line.
 * @param {import('../catalogue.js').Catalogue} catalogue
 * @returns {Record<string, Entry>}
 */
export function entriesFor(catalogue) {
  const ofReads = (workload, goal) => ({ workload, reference: { name: 'reads', ...goal } });
  const ofOrders = (workload, goal) => ({ workload, reference: { name: 'orders', ...goal } });
  return {
    reads: {
      workload: reads,
      rivals: { [BASELINE]: { must: 1.6 }, [FASTIFY]: { must: 1.1 }, [SOCKET]: { aim: 0.5 } },
    },
    stock: ofReads(stockOfOne, { must: 0.7, aim: 1 }),
    'stock-20': ofReads(stockOfPage, { must: 0.7, aim: 1 }),
    list: ofReads(listPagesOf(catalogue), { must: 0.5, aim: 0.8 }),
    stats: ofReads(stats),
    me: ofReads(me, { must: 0.3, aim: 0.6 }),
    skewed: ofReads(skewedReadsOf(catalogue), { must: 0.6, aim: 0.9 }),
    views: {
      workload: views,
      rivals: { [BASELINE]: { must: 1, aim: 2 } },
      economies: ({ commands }) => [
        atLeast('Views per Redis command', 1 / commands, { must: 100, format: whole }),
      ],
    },
    reservations: { workload: reservations, rivals: { [BASELINE]: { must: 3, aim: 6 } } },
    spread: { workload: spreadOrders, rivals: { [BASELINE]: { must: 3, aim: 6 } } },
    orders: { workload: orders, rivals: { [BASELINE]: { must: 8, aim: 20 } } },
    cold: ofOrders(coldOrders(), { must: 0.7, aim: 0.9 }),
    limited: ofOrders(limitedOrders()),
    'sold-out': {
      ...ofOrders(soldOut),
      economies: ({ statements, failed }) => [
        atLeast('Sold-out refusals per MySQL statement', 1 / statements, {
          must: 20,
          aim: 200,
          format: whole,
        }),
        target('Sold-out refusals that a row lock held up', whole(failed), '0', failed === 0),
      ],
    },
  };
}
