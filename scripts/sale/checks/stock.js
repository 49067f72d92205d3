import { isLive } from '../stored.js';
import { groupBy, keptUnitsOf, unitsOf } from '../sums.js';
import { familyOf, refundsOf, suppliedOf } from '../told.js';

/** Each product's stock is what was supplied and not written off, and agrees with its orders. */
export function* auditStock(told, { stock, orders }) {
  const writeOffs = refundsOf(told).filter(({ restock }) => !restock);
  for (const product of told.products) {
    const expected = suppliedOf(told, product) - unitsOf(writeOffs, [product.id]);
    const unitsIn = (status) =>
      keptUnitsOf(
        orders.filter((order) => order.status === status),
        [product.id],
      );
    const ordered = { held: unitsIn('held'), sold: unitsIn('confirmed') };
    for (const [kind, detail] of auditLevels(stock[product.id], expected, ordered)) {
      yield [kind, `product ${product.id}: ${detail}`];
    }
  }
}

function* auditLevels(levels, expected, ordered) {
  const { total, available, held, sold } = levels;
  if (ordered.held + ordered.sold > expected) {
    yield ['oversold', `orders have ${ordered.held + ordered.sold} units of ${expected}`];
  }
  if (total !== expected) {
    yield [total < expected ? 'lost' : 'duplicate', `the total is ${total}, not ${expected}`];
  }
  if (available < 0 || total !== available + held + sold) {
    yield ['unbalanced', `${total} is not ${available} available + ${held} held + ${sold} sold`];
  }
  for (const [level, units] of Object.entries(ordered)) {
    if (units === levels[level]) continue;
    yield [
      'unbalanced',
      `orders have ${units} units ${level}, and the stock says ${levels[level]}`,
    ];
  }
}

/** A capacity and a limit count all of a product's variants together. */
export function* auditLimits(told, { orders }) {
  const live = orders.filter(isLive);
  const byUser = groupBy(live, ({ userId }) => userId);
  for (const { id, capacity = Infinity, perUserLimit = Infinity } of told.products) {
    const family = familyOf(told, id);
    const taken = keptUnitsOf(live, family);
    if (taken > capacity) {
      yield ['oversold', `orders have ${taken} units of product ${id}, past its capacity`];
    }
    for (const [userId, own] of byUser) {
      const units = keptUnitsOf(own, family);
      if (units <= perUserLimit) continue;
      yield ['oversold', `user ${userId} has ${units} units of product ${id}, past the limit`];
    }
  }
}
