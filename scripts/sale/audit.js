import { isPlaced } from './sale.js';

/**
 * @typedef {import('./sale.js').Told} Told
 * @typedef {import('./stored.js').Stored} Stored
 * @typedef {{ kind: string, detail: string, productId?: number }} Mismatch
 */

/**
 * Every way in which MySQL differs from what the clients of a sale were told.
 * @param {Told} told
 * @param {Stored} stored
 * @returns {Mismatch[]}
 */
export function audit(told, stored) {
  const { productId } = told;
  return [auditOrders, auditRefusals, auditStock, auditReservations, auditViews]
    .flatMap((check) => [...check(told, stored)])
    .map(([kind, detail]) => ({ kind, productId, detail: `product ${productId}: ${detail}` }));
}

/**
 * The answers that cannot have been true, and the requests that never got a verdict.
 * @param {import('./client.js').Answer[]} answers
 * @returns {Mismatch[]}
 */
export function auditAnswers(answers) {
  return answers
    .filter(({ isWrong, gaveUp }) => isWrong || gaveUp)
    .map((answer) => answerMismatch(answer.isWrong ? 'wrong answer' : 'never settled', answer));
}

/** @param {import('./client.js').Answer} answer */
export function answerMismatch(kind, answer, remark = '') {
  const { route, productId, instance, status, code, sentAt, answeredAt } = answer;
  const outcome = [status || 'no answer', code].filter(Boolean).join(' ');
  const took = `${Math.round(answeredAt - sentAt)} ms`;
  const detail = `${route} on instance ${instance + 1}: ${outcome} in ${took}${remark}`;
  return { kind, productId, detail };
}

export const unitsOf = (orders) => orders.reduce((sum, { quantity }) => sum + quantity, 0);

const isLive = ({ status }) => status === 'held' || status === 'confirmed';

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  }
  return groups;
}

function* auditOrders(told, stored) {
  const rowsByKey = groupBy(stored.orders, ({ key }) => key);
  for (const order of told.orders) {
    const rows = rowsByKey.get(order.key) ?? [];
    rowsByKey.delete(order.key);
    const ids = new Set([...order.placements, ...rows].map(({ id }) => id));
    if (ids.size > 1) {
      yield ['duplicate', `the key ${order.key} made the orders ${[...ids].join(' and ')}`];
    } else if (isPlaced(order)) {
      yield* auditPlaced(order, rows[0]);
    } else if (rows.length > 0 && order.refusals.length > 0) {
      yield ['phantom', `order ${rows[0].id} exists, but was refused: ${order.refusals[0].code}`];
    }
  }
  for (const [{ id }] of rowsByKey.values()) yield ['phantom', `nobody asked for order ${id}`];
}

function* auditPlaced({ placements: [{ id }], statuses, userId, quantity }, row) {
  if (!row) return yield ['lost', `order ${id} was answered 201, and is not stored`];
  if (row.userId !== userId || row.quantity !== quantity) {
    yield ['altered', `order ${id} is stored with another user or quantity`];
  }
  // A hold ends once, so every end that was ever reported must be the one that is stored.
  const ends = new Set(statuses.map(({ status }) => status).filter((status) => status !== 'held'));
  const agrees =
    ends.size === 0
      ? ['held', 'expired'].includes(row.status)
      : ends.size === 1 && ends.has(row.status);
  if (!agrees) {
    const said = [...ends].join(' and ') || 'held';
    yield ['altered', `order ${id} was said to be ${said}, and is ${row.status}`];
  } else if (row.status === 'expired' && !row.isDue) {
    yield ['altered', `order ${id} expired before its time`];
  }
}

/** A refusal is false if it does not hold even with every doubt settled in the server's favour. */
function* auditRefusals(told, stored) {
  const keys = new Set(stored.orders.map(({ key }) => key));
  const made = told.orders.filter(({ key }) => keys.has(key));
  for (const order of told.orders) {
    for (const { code, sentAt, answeredAt } of order.refusals) {
      const wasOver = ({ status, at }) => !isLive({ status }) && at < sentAt;
      const rivals = made.filter(
        (other) => other !== order && other.sentAt < answeredAt && !other.statuses.some(wasOver),
      );
      const total = totalOf(told, sentAt);
      const room = {
        sold_out: total - unitsOf(rivals),
        limit_reached: told.perUserLimit - unitsOf(rivals.filter((o) => o.userId === order.userId)),
      }[code];
      if (order.placements.some(({ at }) => at < sentAt)) {
        yield ['false refusal', `${code} for the key ${order.key}, which already had its order`];
      } else if (room >= order.quantity) {
        yield ['false refusal', `${code} for ${order.quantity}, with room for at least ${room}`];
      }
    }
  }
}

/** The units that the shop had been told were in stock by then. */
export function totalOf({ stock, restocks }, moment = Infinity) {
  return restocks.reduce((sum, { delta, at }) => sum + (at < moment ? delta : 0), stock);
}

function* auditStock(told, { stock, orders }) {
  const { total, available, held, sold } = stock;
  const expected = totalOf(told);
  const live = orders.filter(isLive);
  if (unitsOf(live) > expected) {
    yield ['oversold', `orders have ${unitsOf(live)} units of ${expected}`];
  }
  for (const [userId, own] of groupBy(live, ({ userId }) => userId)) {
    if (unitsOf(own) <= told.perUserLimit) continue;
    yield ['oversold', `user ${userId} has ${unitsOf(own)} units, past the limit`];
  }
  if (total !== expected) {
    yield [total < expected ? 'lost' : 'duplicate', `the total is ${total}, not ${expected}`];
  }
  if (available < 0 || total !== available + held + sold) {
    yield ['unbalanced', `${total} is not ${available} available + ${held} held + ${sold} sold`];
  }
  for (const [status, counted] of Object.entries({ held, confirmed: sold })) {
    const units = unitsOf(orders.filter((order) => order.status === status));
    if (units === counted) continue;
    yield ['unbalanced', `${status} orders have ${units} units, and the stock says ${counted}`];
  }
}

function* auditReservations({ reservations: { sent, accepted } }, stored) {
  const rows = groupBy(stored.reservations, (userId) => userId);
  for (const userId of accepted) {
    if (!rows.has(userId)) yield ['lost', `user ${userId}'s reservation is not stored`];
  }
  for (const [userId, { length }] of rows) {
    if (length > 1) yield ['duplicate', `user ${userId} has ${length} reservations`];
    if (!sent.has(userId)) yield ['phantom', `user ${userId} never asked for a reservation`];
  }
}

function* auditViews({ views: { sent, acknowledged } }, { views }) {
  if (views < acknowledged) yield ['lost', `${acknowledged} views acknowledged, ${views} counted`];
  if (views > sent) yield ['duplicate', `${sent} views sent, ${views} counted`];
}
