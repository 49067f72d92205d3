import { isPlaced } from '../sale/sale.js';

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
  const clicks = (send) => Promise.all(habits.clicksTwice ? [send(), send()] : [send()]);

  await reach('browse');
  aside.push(
    sale.read(sale.path),
    sale.read('/v1/me/home', { as: shopper, isTrue: (home) => isHomeOf(shopper, home) }),
    sale.read(`/v1/stock?productIds=${sale.id}`, { isTrue: ({ missing }) => missing.length === 0 }),
  );

  await reach('reserve');
  aside.push(poster.read(sale));
  await clicks(() => sale.reserve(shopper, habits.waitMs));

  await reach('order');
  aside.push(sale.readReservation(shopper));
  if (habits.errand === 'edit') aside.push(poster.edit(sale));
  if (habits.errand === 'restock') aside.push(sale.restock(2, shopper.id));
  const quantities = habits.ordersTwice ? [habits.quantity, 1] : [habits.quantity];
  const orders = quantities.map((quantity) => sale.draft(shopper, quantity));
  await Promise.all(orders.map((order) => clicks(() => sale.place(shopper, order))));

  await reach('settle');
  aside.push(poster.read(sale), sale.readReservation(shopper));
  for (const order of orders.filter(isPlaced)) {
    aside.push(habits.clicksTwice ? sale.place(shopper, order) : sale.readOrder(shopper, order));
    if (['pay', 'both'].includes(habits.fate)) aside.push(sale.pay(order));
    if (['cancel', 'both'].includes(habits.fate)) aside.push(sale.cancel(shopper, order));
  }
  await Promise.all(aside);
}

function isHomeOf({ id }, { profile, degraded }) {
  return profile ? profile.id === id : degraded.includes('profile');
}
