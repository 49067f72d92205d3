import { billOf } from '../bill.js';
import { isLive } from '../stored.js';
import { groupBy, listPricesOf, sum } from '../sums.js';
import { madeOrders, rivalsOf, wasOver } from './refusals.js';

/** The default of `CENTS_PER_POINT`. */
const CENTS_TO_EARN_A_POINT = 100;
const SPENDING = 'Spent on order';

const total = (entries) => sum(entries, ({ delta }) => delta);
const share = (points, part, whole) => (part === 0 ? 0 : Math.floor((points * part) / whole));

/** The ledger has what the gifts and the stored orders call for, and nothing else. */
export function* auditEntries(sales, { entries }) {
  const due = sales.flatMap(({ told, stored }) => [
    ...told.gifts.map(({ userId, reason, points }) => ({ userId, reason, delta: points })),
    ...stored.orders.flatMap(entriesDueFor),
  ]);
  const label = ({ userId, reason }) => `user ${userId}'s "${reason}"`;
  const [expected, actual] = [groupBy(due, label), groupBy(entries, label)];
  for (const name of new Set([...expected.keys(), ...actual.keys()])) {
    const [wanted, found] = [expected, actual].map((groups) => total(groups.get(name) ?? []));
    if (found !== wanted) yield ['unbalanced', `${name} comes to ${found} points, not ${wanted}`];
  }
}

function entriesDueFor(order) {
  const { id, userId, status, points, totalCents, refundedCents, refunds } = order;
  const wasPaid = status === 'confirmed' || refunds.length > 0;
  const earned = wasPaid ? Math.floor(totalCents / CENTS_TO_EARN_A_POINT) : 0;
  const prices = listPricesOf(order);
  const returned = isLive(order) ? share(points, prices.refunded, prices.all) : points;
  return [
    { userId, reason: `${SPENDING} ${id}`, delta: -points },
    { userId, reason: `Returned from order ${id}`, delta: returned },
    { userId, reason: `Order ${id}`, delta: earned },
    { userId, reason: `Refund of order ${id}`, delta: -share(earned, refundedCents, totalCents) },
  ];
}

/** A balance is the sum of its entries. Only a refund may take it below 0, and never an order. */
export function* auditBalances({ entries, balances }) {
  const sums = new Map();
  for (const { userId, delta, reason } of entries) {
    const after = (sums.get(userId) ?? 0) + delta;
    sums.set(userId, after);
    if (after >= 0 || !reason.startsWith(SPENDING)) continue;
    yield ['overspent', `user ${userId} had ${after} points after "${reason}"`];
  }
  const stored = new Map(balances.map(({ userId, balance }) => [userId, balance]));
  for (const userId of new Set([...sums.keys(), ...stored.keys()])) {
    const [balance, added] = [stored.get(userId) ?? 0, sums.get(userId) ?? 0];
    if (balance === added) continue;
    yield ['unbalanced', `user ${userId} has a balance of ${balance}, and entries of ${added}`];
  }
}

/** It counts no earned points, so that every doubt is settled in the server's favour. */
export function* auditPointRefusals(sales) {
  const gifts = sales.flatMap(({ told }) => told.gifts);
  const made = sales.flatMap(madeOrders);
  const pointsOf = (items) => sum(items, ({ points }) => points);
  for (const { told } of sales) {
    for (const order of told.orders) {
      const isOwn = ({ userId }) => userId === order.userId;
      for (const refusal of order.refusals.filter(({ code }) => code === 'insufficient_points')) {
        const given = gifts.filter((gift) => isOwn(gift) && gift.at < refusal.sentAt);
        const rivals = rivalsOf(order, refusal, made.filter(isOwn));
        const least = pointsOf(given) - pointsOf(rivals.filter((one) => !wasOver(one, refusal)));
        if (least < billOf(told, order).points) continue;
        const detail = `insufficient_points for the key ${order.key}, with at least ${least}`;
        yield ['false refusal', detail];
      }
    }
  }
}
