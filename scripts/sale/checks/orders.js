import { billOf, describeBill } from '../bill.js';
import { isWhollyRefunded } from '../stored.js';
import { groupBy } from '../sums.js';
import { isPlaced } from '../told.js';

/** Each order is stored once, whole and as its caller was told, or else not at all. */
export function* auditOrders(told, stored) {
  const rowsByKey = groupBy(stored.orders, ({ key }) => key);
  for (const order of told.orders) {
    const rows = rowsByKey.get(order.key) ?? [];
    rowsByKey.delete(order.key);
    const [row] = rows;
    const ids = [...new Set([...order.placements, ...rows].map(({ id }) => id))];
    if (ids.length > 1) {
      yield ['duplicate', `the key ${order.key} made the orders ${ids.join(' and ')}`];
    } else if (!row) {
      if (isPlaced(order)) yield ['lost', `order ${ids[0]} was answered 201, and is not stored`];
    } else if (!isPlaced(order) && order.refusals.length > 0) {
      yield ['phantom', `order ${row.id} exists, but was refused: ${order.refusals[0].code}`];
    } else {
      yield* auditContents(told, order, row);
      yield* auditStatus(order, row);
    }
  }
  for (const [{ id }] of rowsByKey.values()) yield ['phantom', `nobody asked for order ${id}`];
  for (const id of stored.strayLines) yield ['phantom', `order ${id} has a line, and no row`];
}

function* auditContents(told, order, row) {
  const { id } = row;
  if (row.userId !== order.userId) yield ['altered', `order ${id} is stored with another user`];
  if (row.lines.some(({ userId, status }) => userId !== row.userId || status !== row.status)) {
    yield ['altered', `order ${id} has a line with another user or status than its own`];
  }
  const expected = describeBill(billOf(told, order));
  if (describeBill(row) !== expected) {
    yield ['altered', `order ${id} is stored as ${describeBill(row)}, not ${expected}`];
  }
  for (const said of order.placements.map(({ bill }) => describeBill(bill))) {
    if (said !== expected)
      yield ['wrong answer', `order ${id} was said to be ${said}, not ${expected}`];
  }
}

/** A hold ends once, so every end that was ever reported must be the one that is stored. */
function* auditStatus({ statuses, refunds }, row) {
  // The refund of its last unit cancels an order whose hold had ended in a payment.
  const isPaidBack = row.status === 'cancelled' && isWhollyRefunded(row);
  const storedEnd = isPaidBack ? 'confirmed' : row.status;
  const endOf = ({ status, at }) =>
    isPaidBack && status === 'cancelled' && at > refunds[0]?.sentAt ? 'confirmed' : status;
  const ends = new Set(statuses.map(endOf).filter((status) => status !== 'held'));
  const agrees =
    ends.size === 0
      ? ['held', 'expired'].includes(storedEnd)
      : ends.size === 1 && ends.has(storedEnd);
  if (!agrees) {
    const said = [...ends].join(' and ') || 'held';
    yield ['altered', `order ${row.id} was said to be ${said}, and is ${row.status}`];
  } else if (row.status === 'expired' && !row.isDue) {
    yield ['altered', `order ${row.id} expired before its time`];
  }
}
