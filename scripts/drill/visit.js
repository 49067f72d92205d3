import { isPaid, isPlaced } from '../sale/told.js';
import { REFUND_STYLES } from './refund-styles.js';

/**
 * One shopper's way through a sale. Writes are repeated until their outcome is known. Reads and
 * views are sent once, and hold nobody up.
 */
export async function visit({ sale, poster, rush }, user, habits) {
  const shopper = { ...user, patienceMs: habits.patienceMs };
  const aside = [];
  const reach = async (stage) => {
    if (habits.waitsAt === stage) await rush;
    aside.push(sale.view(shopper));
  };

  await reach('browse');
  const granted = grantDiscounts(sale, shopper, habits);
  aside.push(
    sale.read(sale.path),
    sale.read('/v1/me/home', { as: shopper, isTrue: (home) => isHomeOf(shopper, home) }),
    sale.read(`/v1/stock?productIds=${sale.id}`, { isTrue: ({ missing }) => missing.length === 0 }),
  );

  await reach('reserve');
  aside.push(poster.read(sale));
  await click(habits, () => sale.reserve(shopper, habits.waitMs));
  const discounts = await granted;

  await reach('order');
  const baskets = habits.baskets.map((basket) => linesOf(sale, basket));
  aside.push(sale.readReservation(shopper));
  if (habits.errand === 'edit') aside.push(poster.edit(sale));
  if (habits.errand === 'restock') aside.push(sale.restock(baskets[0][0].productId, 2, shopper.id));
  const orders = baskets.map((lines) => sale.orders.draft(shopper, lines, discounts));
  await Promise.all(orders.map((order) => click(habits, () => sale.orders.place(shopper, order))));

  await reach('settle');
  aside.push(poster.read(sale), sale.readReservation(shopper));
  for (const order of orders.filter(isPlaced)) {
    aside.push(
      habits.clicksTwice ? sale.orders.place(shopper, order) : sale.orders.read(shopper, order),
    );
    if (['pay', 'both'].includes(habits.fate)) aside.push(payAndRefund(sale, order, habits));
    if (['cancel', 'both'].includes(habits.fate)) aside.push(sale.orders.cancel(shopper, order));
  }
  await Promise.all(aside);
}

const click = ({ clicksTwice }, send) => Promise.all(clicksTwice ? [send(), send()] : [send()]);

const linesOf = ({ wares }, basket) =>
  basket.map(({ ware, quantity }) => ({ productId: wares[ware].id, quantity }));

async function grantDiscounts(sale, shopper, { couponCents, points }) {
  const [couponId] = await Promise.all([
    couponCents > 0 ? sale.grantCoupon(shopper, couponCents) : null,
    points > 0 ? sale.givePoints(shopper, points) : null,
  ]);
  return { couponId, points };
}

async function payAndRefund({ orders }, order, habits) {
  await orders.pay(order);
  if (!habits.refundStyle || !isPaid(order)) return;
  const bought = order.placements[0].bill.lines.map(({ productId, quantity }) => ({
    productId,
    quantity,
  }));
  const refunds = REFUND_STYLES[habits.refundStyle](bought).map((lines) =>
    orders.draftRefund(order, lines, habits.refundRestocks),
  );
  await Promise.all(refunds.map((refund) => click(habits, () => orders.refund(order, refund))));
}

function isHomeOf({ id }, { profile, degraded }) {
  return profile ? profile.id === id : degraded.includes('profile');
}
