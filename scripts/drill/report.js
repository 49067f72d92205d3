import { isUnknown } from '../sale/client.js';
import { figure, seconds, table } from '../sale/format.js';
import { isPlaced, refundsOf } from '../sale/told.js';

export const LEGEND = `Each fault has a sale of its own. "In flight" counts the requests open as it landed, and
"Unknown" the 503s and missing answers. Orders, refunds and reservations are
accepted/stored; views are acknowledged/counted/sent.`;

/** A row for each fault of one seed. */
export function faultTable({ faults, answers, violations }) {
  return table(
    faults.map(({ name, from, to, inFlight, told, stored }) => {
      const isOwn = ({ productId }) => productId === told.productId;
      const own = answers.filter(isOwn);
      return {
        Fault: name,
        At: seconds(from - faults[0].from),
        For: seconds(to - from),
        'In flight': inFlight,
        Requests: own.length,
        Unknown: own.filter(isUnknown).length,
        Orders: `${told.orders.filter(isPlaced).length}/${stored.orders.length}`,
        Refunds: `${refundsOf(told).length}/${stored.orders.flatMap((row) => row.refunds).length}`,
        Reservations: `${told.reservations.accepted.size}/${stored.reservations.length}`,
        Views: `${told.views.acknowledged}/${stored.views}/${told.views.sent}`,
        Violations: violations.filter(isOwn).length,
      };
    }),
  );
}

/** What is kept of a seed's outcome, for the closing lines. */
export function tally({ faults, answers, violations }) {
  const sum = (count) => faults.reduce((total, { told }) => total + count(told), 0);
  const bills = faults.flatMap(({ told }) =>
    told.orders.filter(isPlaced).map(({ placements }) => placements[0].bill),
  );
  const overlaps = (fault) =>
    faults.some((other) => other !== fault && other.from < fault.to && fault.from < other.to);
  return {
    faults: faults.length,
    overlapping: faults.filter(overlaps).length,
    requests: answers.length,
    unknown: answers.filter(isUnknown).length,
    orders: bills.length,
    baskets: bills.filter(({ lines }) => lines.length > 1).length,
    discounted: bills.filter(({ discountCents }) => discountCents > 0).length,
    refunds: sum((told) => refundsOf(told).length),
    reservations: sum(({ reservations }) => reservations.accepted.size),
    views: sum(({ views }) => views.acknowledged),
    violations: violations.length,
  };
}

export function summary(tallies) {
  const all = (name) => figure(tallies.reduce((sum, each) => sum + each[name], 0));
  return table([
    {
      Seeds: figure(tallies.length),
      Faults: all('faults'),
      Overlapping: all('overlapping'),
      Requests: all('requests'),
      Unknown: all('unknown'),
      Orders: all('orders'),
      Baskets: all('baskets'),
      Discounted: all('discounted'),
      Refunds: all('refunds'),
      Reservations: all('reservations'),
      Views: all('views'),
      Violations: all('violations'),
    },
  ]);
}
