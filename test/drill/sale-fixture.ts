// Builds both sides of a sale's audit: what clients were told, and what MySQL holds.
export const [PARENT, SMALL, LARGE, EXTRA] = [7, 8, 9, 10];
const PRICES = { [SMALL]: 333, [LARGE]: 900, [EXTRA]: 500 };

export const line = (productId, quantity = 1) => ({ productId, quantity });

/** The lines are at list price, and `discount` has what is taken off. */
function billFor(lines, discount) {
  const priced = lines.map((one) => ({ ...one, unitPriceCents: PRICES[one.productId] }));
  const subtotal = priced.reduce((sum, one) => sum + one.quantity * one.unitPriceCents, 0);
  const bill = { lines: priced, couponId: null, points: 0, discountCents: 0, ...discount };
  return { ...bill, totalCents: subtotal - bill.discountCents };
}

export const refusal = (code, productId?, sentAt = 40) => ({
  code,
  productId,
  sentAt,
  answeredAt: sentAt + 5,
});

/** Two sizes of four units each, which share a capacity of six, and an extra product. */
export class SaleFixture {
  told: any = {
    productId: PARENT,
    products: [
      { id: PARENT, stock: 0, capacity: 6, perUserLimit: 3 },
      { id: SMALL, parentId: PARENT, stock: 4, priceCents: PRICES[SMALL] },
      { id: LARGE, parentId: PARENT, stock: 4, priceCents: PRICES[LARGE] },
      { id: EXTRA, stock: 2, priceCents: PRICES[EXTRA] },
    ],
    restocks: [],
    coupons: [],
    gifts: [],
    views: { sent: 12, acknowledged: 10 },
    reservations: { sent: new Set([1, 2, 3]), accepted: new Set([1, 2]) },
    orders: [],
  };
  stored: any = {
    stock: Object.fromEntries(
      this.told.products.map(({ id, stock }) => [
        id,
        { total: stock, available: stock, held: 0, sold: 0 },
      ]),
    ),
    orders: [],
    strayLines: [],
    coupons: [],
    reservations: [1, 2],
    views: 11,
  };

  /** The order of this key, as it was asked for and answered. */
  asked = (key) => this.told.orders.find((order) => order.key === key);

  row = (key) => this.stored.orders.find((order) => order.key === key);

  /** An order that was sent at 10, and is not stored. */
  ask(key, userId, lines, facts = {}) {
    const answers = { placements: [], statuses: [], refusals: [], refunds: [] };
    const order = { key, userId, lines, couponId: null, points: 0, sentAt: 10, ...answers };
    this.told.orders.push({ ...order, ...facts });
  }

  /** An order that was answered at 20, and had its `status` by 30. Ids count up from 1. */
  place(key, userId, lines, status, discount = {}) {
    const id = String(this.stored.orders.length + 1);
    const bill = billFor(lines, discount);
    this.ask(key, userId, lines, {
      couponId: bill.couponId,
      points: bill.points,
      placements: [{ id, bill, at: 20 }],
      statuses: [{ status, at: 30 }],
    });
    this.stored.orders.push({
      ...bill,
      ...{ id, key, userId, status, isDue: false, refundedCents: 0, refunds: [] },
      lines: bill.lines.map((one) => ({ ...one, refundedQuantity: 0, userId, status })),
    });
    for (const one of lines)
      this.move(one, 'available', { held: 'held', confirmed: 'sold' }[status]);
  }

  /** A refund of one line, which was sent at 32 and answered at 35. */
  refund(key, refunded, amountCents, restock = true) {
    const row = this.row(key);
    const id = `${row.id}-${row.refunds.length + 1}`;
    const terms = { key: `refund ${id}`, lines: [refunded], restock };
    const receipts = [{ id, amountCents, at: 35 }];
    this.asked(key).refunds.push({ ...terms, sentAt: 32, receipts, refusals: [] });
    row.refunds.push({ ...terms, id, amountCents });
    row.refundedCents += amountCents;
    const { productId, quantity } = refunded;
    row.lines.find((one) => one.productId === productId).refundedQuantity += quantity;
    if (row.lines.every((one) => one.refundedQuantity >= one.quantity)) {
      this.setStatus(key, 'cancelled');
    }
    this.stored.stock[productId].sold -= quantity;
    if (restock) this.stored.stock[productId].available += quantity;
    else this.stored.stock[productId].total -= quantity;
  }

  /** A coupon for 100 cents. */
  grant(id, userId, reference: string | null) {
    this.told.coupons.push({ id, userId, discountCents: 100 });
    this.stored.coupons.push({ id, isRedeemed: reference !== null, reference });
  }

  setStatus(key, status) {
    for (const stored of [this.row(key), ...this.row(key).lines]) stored.status = status;
  }

  move({ productId, quantity }, from, to = from) {
    this.stored.stock[productId][from] -= quantity;
    this.stored.stock[productId][to] += quantity;
  }
}

export const describeAll = (mismatches) =>
  mismatches.map(({ kind, detail }) => `${kind}: ${detail}`);
