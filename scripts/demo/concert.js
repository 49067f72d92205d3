// What the demo sells, and what each shopper does, which follows from the shopper's id.
import { openSale } from '../sale/open-sale.js';

const TIERS = [
  { name: 'Standing', priceCents: 3_500 },
  { name: 'Stalls', priceCents: 5_900 },
  { name: 'Balcony', priceCents: 8_900 },
];
const COUPON_CENTS = 1_000;

/** Each tier could fill half the hall, so it is the capacity that ends the sale. */
export function openConcert(client, name, seats) {
  return openSale(client, {
    parent: { name, capacity: seats, perUserLimit: 1, requiresReservation: true },
    variants: TIERS.map((tier) => ({ ...tier, stock: Math.ceil(seats / 2) })),
    extra: { name: `${name}: programme`, priceCents: 750, stock: seats },
  });
}

export const getsCoupon = (shopper) => shopper.id % 11 === 0;

export const grantCoupon = (sale, shopper) => sale.grantCoupon(shopper, COUPON_CENTS);

/** Everyone wants one seat, and one in four a programme with it. */
export async function buy(sale, shopper, couponId) {
  const wares = [sale.wares[shopper.id % TIERS.length]];
  if (shopper.id % 4 === 0) wares.push(sale.wares.at(-1));
  const lines = wares.map(({ id }) => ({ productId: id, quantity: 1 }));
  const order = sale.orders.draft(shopper, lines, { couponId });
  await sale.orders.place(shopper, order);
  return order;
}

/** Seven buyers in ten pay, two cancel, and one keeps the hold. A few return their programme. */
export async function settle({ orders }, shopper, order) {
  const habit = shopper.id % 10;
  if (habit < 7) await orders.pay(order);
  else if (habit < 9) await orders.cancel(shopper, order);
  const [, programme] = order.lines;
  if (habit === 0 && programme) {
    await orders.refund(order, orders.draftRefund(order, [programme], true));
  }
}
