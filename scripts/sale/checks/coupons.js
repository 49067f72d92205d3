import { isLive } from '../stored.js';
import { groupBy } from '../sums.js';

/** A coupon is redeemed by the one live order that has it, and is otherwise free to use. */
export function* auditCoupons(told, stored) {
  const ordersByCoupon = groupBy(stored.orders.filter(isLive), ({ couponId }) => couponId);
  const rows = new Map(stored.coupons.map((row) => [row.id, row]));
  for (const { id } of told.coupons) {
    const row = rows.get(id);
    rows.delete(id);
    const orderIds = (ordersByCoupon.get(id) ?? []).map((order) => order.id);
    if (!row) {
      yield ['lost', `coupon ${id} was granted, and is not stored`];
    } else if (orderIds.length > 1) {
      yield ['overspent', `coupon ${id} is in the orders ${orderIds.join(' and ')}`];
    } else {
      const state = row.isRedeemed ? `redeemed by ${row.reference}` : 'free';
      const expected = orderIds.length > 0 ? `redeemed by ${orderIds[0]}` : 'free';
      if (state !== expected) yield ['unbalanced', `coupon ${id} is ${state}, not ${expected}`];
    }
  }
  for (const id of rows.keys()) yield ['phantom', `nobody was told of coupon ${id}`];
}
