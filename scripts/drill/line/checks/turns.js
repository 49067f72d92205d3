// The serving: one turn for each place, in order, for as long as there is stock.
import { unitsOf } from '../../../sale/sums.js';
import { suppliedOf } from '../../../sale/told.js';
import { CLOCK_ERROR_MS, withdrawalsOf } from '../told.js';
import { describeWish, fits } from '../wishes.js';

/** Each order is the one turn of one place, is for its wish, and ended as its caller was told. */
export function* auditTurns({ endings }, { places, orders }) {
  for (const { id, userId, lines } of orders) {
    const owners = places.filter((row) => row.orderId === id && row.userId === userId);
    if (owners.length !== 1) {
      yield ['duplicate', `user ${userId}'s order ${id} is the turn of ${owners.length} places`];
    } else if (describeWish(lines) !== describeWish(owners[0].wish)) {
      yield ['altered', `order ${id} is for ${describeWish(lines)}, which was not the wish`];
    }
  }
  for (const { place, state, orderId } of places) {
    // No account is closed in the drill, and nobody who has bought joins again.
    if (state === 'passed_over') yield ['out of turn', `place ${place} was passed over`];
    if (state === 'served' && !orders.some(({ id }) => id === orderId)) {
      yield ['lost', `place ${place} was served, and has no order`];
    }
  }
  for (const { orderId, status } of endings) {
    const stored = orders.find(({ id }) => id === orderId)?.status;
    // An order is refused as expired from its due time, a moment before it is stored as such.
    if (stored === status || (status === 'expired' && stored === 'held')) continue;
    yield ['altered', `order ${orderId} was said to be ${status}, and is ${stored ?? 'missing'}`];
  }
}

/** Nobody is served while someone ahead is waiting with a wish that fits. */
export function* auditTurnOrder(told, { places, orders }) {
  for (const [index, order] of orders.entries()) {
    const served = places.find(({ orderId }) => orderId === order.id);
    if (!served) continue;
    const availableOf = leastAvailable(told, orders.slice(0, index), order);
    const skipped = places.find(
      (row) =>
        row.place < served.place && wasWaiting(told, row, order) && fits(row.wish, availableOf),
    );
    if (skipped) yield ['out of turn', `place ${served.place} went before place ${skipped.place}`];
  }
}

/** Nobody is left waiting with a wish that fits the stock. */
export function* auditIdleStock(_, { places, stock }) {
  for (const { place, state, wish } of places) {
    if (state !== 'waiting' || !fits(wish, (id) => stock[id].available)) continue;
    yield ['unserved', `place ${place} waits for ${describeWish(wish)}, which is in stock`];
  }
}

/** A sale's orders are placed under one lock, so their ids are in order of time. */
function wasWaiting({ entrants }, { state, userId, orderId }, order) {
  if (state === 'served') return Number(orderId) > Number(order.id);
  if (state !== 'withdrawn') return state === 'waiting';
  const entrant = entrants.find((one) => one.userId === userId);
  return entrant && withdrawalsOf(entrant)[0]?.sentAt > order.placedAt + CLOCK_ERROR_MS;
}

/** The units that were certainly free just before the order, which include those that it took. */
function leastAvailable(told, earlierOrders, order) {
  const moment = order.placedAt - CLOCK_ERROR_MS;
  const wasReturned = ({ id }) =>
    told.endings.some((end) => end.orderId === id && end.status === 'cancelled' && end.at < moment);
  const holders = earlierOrders.filter((one) => !wasReturned(one));
  return (productId) => {
    const product = told.products.find(({ id }) => id === productId);
    const left = suppliedOf(told, product, moment) - unitsOf(holders, [productId]);
    return Math.max(left, unitsOf([order], [productId]));
  };
}
