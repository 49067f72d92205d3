import { sum, unitsOf } from './sums.js';

/**
 * What an order must come to, worked out from the sale's terms alone. The coupon is taken off
 * first, and then as many points as are needed, at the default of one cent each.
 * @param {import('./told.js').Told} told
 * @param {import('./told.js').ToldOrder} order
 * @returns {import('./told.js').Bill}
 */
export function billOf({ products, coupons }, order) {
  const { couponId } = order;
  const lines = products
    .map(({ id, priceCents }) => ({
      productId: id,
      quantity: unitsOf([order], [id]),
      unitPriceCents: priceCents,
    }))
    .filter(({ quantity }) => quantity > 0);
  const subtotalCents = sum(lines, (line) => line.quantity * line.unitPriceCents);
  const couponCents = coupons.find(({ id }) => id === couponId)?.discountCents ?? 0;
  const dueCents = Math.max(0, subtotalCents - couponCents);
  const points = Math.min(order.points, dueCents);
  const totalCents = dueCents - points;
  return { lines, couponId, points, discountCents: subtotalCents - totalCents, totalCents };
}

/** Two bills are the same if their texts are, in whatever order they have their lines. */
export function describeBill({ lines, couponId, points, discountCents, totalCents }) {
  const items = lines.map((line) => `${describeLine(line)} at ${line.unitPriceCents}`).sort();
  const discount = `${discountCents} off (coupon ${couponId ?? 'none'}, ${points} points)`;
  return `[${items.join(', ')}] with ${discount} for ${totalCents}`;
}

export const describeLine = ({ productId, quantity }) => `${quantity} of product ${productId}`;
