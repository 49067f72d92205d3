import { table } from '../../sale/format.js';
import { sum } from '../../sale/sums.js';
import { withdrawalsOf } from './told.js';

/** What happened in a seed's line, and how many faults fell on each of its stages. */
export function lineTally({ line: { told, stored }, faults }) {
  const { entrants, opensAt } = told;
  const { orders } = stored;
  const [firstTurnAt, lastTurnAt] = [orders[0]?.placedAt ?? Infinity, orders.at(-1)?.placedAt];
  const faultsBetween = (start, end) => faults.filter(({ from, to }) => from < end && to > start);
  const turnsThatAre = (status) => orders.filter((order) => order.status === status).length;
  return {
    Entrants: entrants.length,
    Withdrawals: sum(entrants, (entrant) => withdrawalsOf(entrant).length),
    Turns: orders.length,
    Paid: turnsThatAre('confirmed'),
    Declined: turnsThatAre('cancelled'),
    Lapsed: turnsThatAre('expired'),
    'Faults in joining': faultsBetween(0, opensAt).length,
    'In the draw': faultsBetween(opensAt, firstTurnAt).length,
    'In serving': faultsBetween(firstTurnAt, lastTurnAt).length,
  };
}

/** One row, with the totals of these lines. */
export function lineTable(tallies) {
  const totals = Object.keys(tallies[0]).map((key) => [key, sum(tallies, (one) => one[key])]);
  return table([{ Lines: tallies.length, ...Object.fromEntries(totals) }]);
}
