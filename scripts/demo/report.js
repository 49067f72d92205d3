import { figure, listMismatches, styled, table } from '../sale/format.js';
import { sum } from '../sale/sums.js';
import { isPlaced, refundsOf } from '../sale/told.js';

/** The closing tables: what each step cost, what was said against what is stored, the verdict. */
export function report({ steps, told, stored, mismatches }) {
  const verdict =
    mismatches.length > 0
      ? `${styled('red', `Audit failed: ${figure(mismatches.length)} found.`)}\n${listMismatches(mismatches)}`
      : styled('green', 'Audit passed: nothing lost, nothing stored twice, nothing oversold.');
  return [
    table(steps.map(costRow)),
    table(comparisonRows(told, stored)),
    table(stockRows(told, stored)),
    capacityLine(told, stored),
    verdict,
  ].join('\n\n');
}

/** What the eager clients won under each way of selling, beside their share of the crowd. */
export function contestReport({ crowd, eager, seats, returned }, wins) {
  const share = (part, whole) =>
    whole ? `${figure(part)} of ${figure(whole)} (${Math.round((100 * part) / whole)}%)` : '-';
  const rows = Object.entries(wins).map(([name, won]) => ({
    'The eager won': name,
    Seats: share(won.first, seats),
    'Returned seats': share(won.returned, returned),
  }));
  return `The same crowd, twice. ${share(eager.length, crowd.length)} are eager: they join first, are there at the
opening, repeat, and hammer the order route.\n\n${table(rows)}`;
}

function costRow({ name, requests, statements, ms }) {
  return {
    Step: name,
    Requests: requests,
    'A second': Math.round((requests / ms) * 1000),
    'MySQL statements': statements,
    'Per request': requests ? (statements / requests).toFixed(3) : '-',
  };
}

function comparisonRows(told, stored) {
  const said = told.orders.filter(isPlaced).map(({ placements, statuses }) => ({
    ...placements[0].bill,
    status: statuses.at(-1).status,
  }));
  const inBoth = (measure) => [measure(said), measure(stored.orders)];
  const count = (matches) => inBoth((orders) => orders.filter(matches).length);
  const refused = new Set(told.orders.filter((order) => !isPlaced(order)).map(({ key }) => key));
  const storedThoughRefused = stored.orders.filter(({ key }) => refused.has(key)).length;
  return [
    ['Views', told.views.acknowledged, stored.views],
    ['Reservations', told.reservations.accepted.size, stored.reservations.length],
    ['Orders', said.length, stored.orders.length],
    ['  paid', ...count(({ status }) => status === 'confirmed')],
    ['  cancelled', ...count(({ status }) => status === 'cancelled')],
    ['  still held', ...count(({ status }) => status === 'held')],
    ['  with a programme', ...count(({ lines }) => lines.length > 1)],
    ['  with a coupon', ...count(({ couponId }) => couponId !== null)],
    ['Refused, with no order', refused.size, refused.size - storedThoughRefused],
    ['Cents to charge', ...inBoth((orders) => sum(orders, (order) => order.totalCents))],
    ['Cents taken off', ...inBoth((orders) => sum(orders, (order) => order.discountCents))],
    [
      'Cents refunded',
      sum(refundsOf(told), ({ receipts }) => receipts[0].amountCents),
      sum(stored.orders, (order) => order.refundedCents),
    ],
  ].map(([what, toClients, inMysql]) => ({
    Audit: what,
    'Clients were told': toClients,
    'MySQL holds': inMysql,
  }));
}

function stockRows({ products: [, ...wares] }, { stock }) {
  return wares.map(({ id, name }) => {
    const { total, available, held, sold } = stock[id];
    return { Stock: name, Total: total, Available: available, Held: held, Sold: sold };
  });
}

function capacityLine({ products: [concert, ...wares] }, { stock }) {
  const tiers = wares.filter(({ parentId }) => parentId === concert.id);
  const taken = sum(tiers, ({ id }) => stock[id].held + stock[id].sold);
  return `The tiers share ${figure(concert.capacity)} seats, of which ${figure(taken)} are held or sold.`;
}
