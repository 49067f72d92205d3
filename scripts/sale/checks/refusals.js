// A refusal is false if it does not hold even with every doubt settled in the server's favour.
import { isLive } from '../stored.js';
import { sum, unitsOf } from '../sums.js';
import { familyOf, suppliedOf } from '../told.js';

/** Each says why its refusal is false, if it is. Points are judged over all sales, in points.js. */
const OBJECTIONS = {
  sold_out: objectToSoldOut,
  limit_reached: objectToLimit,
  coupon_redeemed: objectToCoupon,
};

export function* auditRefusals(told, stored) {
  const made = madeOrders({ told, stored });
  for (const order of told.orders) {
    for (const refusal of order.refusals) {
      const { code, sentAt } = refusal;
      const objection = order.placements.some(({ at }) => at < sentAt)
        ? 'which already had its order'
        : OBJECTIONS[code]?.(told, order, refusal, rivalsOf(order, refusal, made));
      if (objection) yield ['false refusal', `${code} for the key ${order.key}, ${objection}`];
    }
  }
}

/** The orders that were asked for and are stored. */
export function madeOrders({ told, stored }) {
  const keys = new Set(stored.orders.map(({ key }) => key));
  return told.orders.filter(({ key }) => keys.has(key));
}

/** The other orders that may have been placed before the refusal. */
export const rivalsOf = (order, { answeredAt }, made) =>
  made.filter((other) => other !== order && other.sentAt < answeredAt);

/** Whether an order was known to be cancelled or expired before the refused request was sent. */
export const wasOver = ({ statuses }, { sentAt }) =>
  statuses.some((said) => !isLive(said) && said.at < sentAt);

/** The most units of these products that the rivals can have had during the refused request. */
function mostTaken(rivals, productIds, refusal) {
  return sum(rivals, (rival) => {
    if (wasOver(rival, refusal)) return 0;
    const refunds = rival.refunds.filter((refund) => wasRefunded(refund, refusal));
    return unitsOf([rival], productIds) - unitsOf(refunds, productIds);
  });
}

const wasRefunded = ({ receipts }, { sentAt }) => receipts.some(({ at }) => at < sentAt);

/** The product that a refusal names, and the one that has its capacity and its limit. */
function productsNamed({ products }, order, { productId }) {
  if (unitsOf([order], [productId]) === 0) return {};
  const product = products.find(({ id }) => id === productId);
  return { product, parent: products.find(({ id }) => id === product.parentId) ?? product };
}

function objectToSoldOut(told, order, refusal, rivals) {
  const { product, parent } = productsNamed(told, order, refusal);
  if (!product) return 'naming no product of the order';
  const [own, family] = [[product.id], familyOf(told, parent.id)];
  const writeOffs = rivals.flatMap(({ refunds }) =>
    refunds.filter(({ restock, sentAt }) => !restock && sentAt < refusal.answeredAt),
  );
  const supplied = suppliedOf(told, product, refusal.sentAt) - unitsOf(writeOffs, own);
  const inStock = supplied - mostTaken(rivals, own, refusal);
  const room = (parent.capacity ?? Infinity) - mostTaken(rivals, family, refusal);
  if (unitsOf([order], own) > inStock || unitsOf([order], family) > room) return undefined;
  return `with room for at least ${Math.min(inStock, room)} of product ${product.id}`;
}

function objectToLimit(told, order, refusal, rivals) {
  const { parent } = productsNamed(told, order, refusal);
  if (!parent) return 'naming no product of the order';
  const family = familyOf(told, parent.id);
  const own = rivals.filter(({ userId }) => userId === order.userId);
  const room = (parent.perUserLimit ?? Infinity) - mostTaken(own, family, refusal);
  return unitsOf([order], family) > room ? undefined : `with room for at least ${room}`;
}

function objectToCoupon(_told, { couponId }, refusal, rivals) {
  const hasIt = (rival) => rival.couponId === couponId && !wasOver(rival, refusal);
  return couponId !== null && rivals.some(hasIt) ? undefined : 'whose coupon no other order had';
}
