import { describeLine } from '../bill.js';
import { isWhollyRefunded } from '../stored.js';
import { groupBy, listPricesOf, sum, unitsOf } from '../sums.js';
import { isRefunded } from '../told.js';

/** A line's share of the total is rounded, and then so is the refunded part of that share. */
const ROUNDING_CENTS_PER_LINE = 2;

/** Each refund is stored once, and an order's refunds pay back their share of what was paid. */
export function* auditRefunds(told, stored) {
  const askedByKey = new Map(told.orders.map(({ key, refunds }) => [key, refunds]));
  for (const row of stored.orders) {
    const rowsByKey = groupBy(row.refunds, ({ key }) => key);
    for (const asked of askedByKey.get(row.key) ?? []) {
      yield* auditRefund(asked, rowsByKey.get(asked.key) ?? [], row);
      rowsByKey.delete(asked.key);
    }
    for (const [{ id }] of rowsByKey.values()) yield ['phantom', `nobody asked for refund ${id}`];
    yield* auditUnits(row);
    yield* auditAmounts(row);
  }
}

function* auditRefund(asked, rows, order) {
  const { key, receipts, refusals } = asked;
  const [row] = rows;
  const ids = [...new Set([...receipts, ...rows].map(({ id }) => id))];
  if (ids.length > 1) {
    yield ['duplicate', `the key ${key} made the refunds ${ids.join(' and ')}`];
  } else if (!row && isRefunded(asked)) {
    yield ['lost', `refund ${ids[0]} was answered 201, and is not stored`];
  } else if (!row) {
    // Refunds are never undone, so one that fits now has always fitted.
    if (refusals.length === 0 || !fits(asked, order)) return;
    yield ['false refusal', `${refusals[0]} for the refund ${key}, whose units are left`];
  } else if (refusals.length > 0) {
    yield ['phantom', `refund ${row.id} exists, but was refused: ${refusals[0]}`];
  } else if (describe(row) !== describe(asked)) {
    yield ['altered', `refund ${row.id} is stored as ${describe(row)}, not ${describe(asked)}`];
  } else if (receipts.some(({ amountCents }) => amountCents !== row.amountCents)) {
    yield ['altered', `refund ${row.id} is stored with another amount than was said`];
  }
}

const describe = ({ lines, restock }) =>
  `[${lines.map(describeLine).sort().join(', ')}] ${restock ? 'restocked' : 'written off'}`;

function fits(refund, order) {
  return refund.lines.every(
    ({ productId }) =>
      unitsOf([...order.refunds, refund], [productId]) <= unitsOf([order], [productId]),
  );
}

function* auditUnits(order) {
  const { id, status, lines, refunds } = order;
  for (const { productId, quantity, refundedQuantity } of lines) {
    const units = unitsOf(refunds, [productId]);
    const finding = `order ${id} has refunds for ${units} of product ${productId}`;
    if (units > quantity) yield ['overspent', `${finding}, and bought ${quantity}`];
    if (units !== refundedQuantity)
      yield ['unbalanced', `${finding}, and says ${refundedQuantity}`];
  }
  if (refunds.length > 0 && status !== (isWhollyRefunded(order) ? 'cancelled' : 'confirmed')) {
    yield ['altered', `order ${id} is ${status}, which does not agree with its refunds`];
  }
}

function* auditAmounts(order) {
  const { id, lines, totalCents, refundedCents, refunds } = order;
  const cents = sum(refunds, ({ amountCents }) => amountCents);
  const finding = `order ${id} has refunds of ${cents} cents`;
  if (cents !== refundedCents) yield ['unbalanced', `${finding}, and says ${refundedCents}`];
  if (refunds.length === 0) return;
  const prices = listPricesOf(order);
  const shareCents = (totalCents * prices.refunded) / prices.all;
  const toleranceCents = isWhollyRefunded(order) ? 0 : ROUNDING_CENTS_PER_LINE * lines.length;
  if (cents > totalCents) {
    yield ['overspent', `${finding}, and ${totalCents} were paid`];
  } else if (Math.abs(cents - shareCents) > toleranceCents) {
    yield ['unbalanced', `${finding}, for units that cost ${Math.round(shareCents)}`];
  }
}
