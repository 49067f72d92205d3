import { totalOf, unitsOf } from '../sale/audit.js';
import { figure, listMismatches, styled, table } from '../sale/format.js';
import { isPlaced } from '../sale/sale.js';

/** The closing tables: what each step cost, what was said against what is stored, the verdict. */
export function report({ steps, told, stored, mismatches }) {
  const { total, available, held, sold } = stored.stock;
  const verdict =
    mismatches.length > 0
      ? `${styled('red', `Audit failed: ${figure(mismatches.length)} found.`)}\n${listMismatches(mismatches)}`
      : styled('green', 'Audit passed: nothing lost, nothing stored twice, nothing oversold.');
  return [
    table(steps.map(costRow)),
    table(comparisonRows(told, stored)),
    `Stock: ${figure(total)} = ${figure(available)} available + ${figure(held)} held + ${figure(sold)} sold`,
    verdict,
  ].join('\n\n');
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
  const placed = told.orders.filter(isPlaced);
  const refused = new Set(told.orders.filter((order) => !isPlaced(order)).map(({ key }) => key));
  const said = (status) => placed.filter(({ statuses }) => statuses.at(-1).status === status);
  const rows = (status) => stored.orders.filter((order) => order.status === status);
  const storedThoughRefused = stored.orders.filter(({ key }) => refused.has(key)).length;
  return [
    ['Views', told.views.acknowledged, stored.views],
    ['Reservations', told.reservations.accepted.size, stored.reservations.length],
    ['Orders', placed.length, stored.orders.length],
    ['  paid', said('confirmed').length, rows('confirmed').length],
    ['  cancelled', said('cancelled').length, rows('cancelled').length],
    ['  still held', said('held').length, rows('held').length],
    ['Refused, with no order', refused.size, refused.size - storedThoughRefused],
    ['Units put on sale', totalOf(told), stored.stock.total],
    ['Units ordered', unitsOf(placed), unitsOf(stored.orders)],
  ].map(([what, toClients, inMysql]) => ({
    Audit: what,
    'Clients were told': toClients,
    'MySQL holds': inMysql,
  }));
}
