import { createProduct, createShoppers, until, useFleet, ZONE_AT_NOON } from '../support/index.js';
import {
  amend,
  auditDifferences,
  basket,
  between,
  bodyOf,
  countOutcomes,
  createFamily,
  faultyFields,
  grantCoupon,
  grantPoints,
  hold,
  holdLocks,
  order,
  outcome,
  pagesOf,
  patchProduct,
  readFeed,
  refund,
  stockOf,
  times,
  untilLockWaits,
  withdraw,
} from './support.js';

const fleet = useFleet({ sharedMysql: true, env: { TIME_ZONE: ZONE_AT_NOON } });
const either = (index) => fleet.instances[index % 2].api;

let api, other, ada, bob;
beforeEach(async () => {
  [api, other] = [either(0), either(1)];
  [ada, bob] = await createShoppers(api, 2);
});
afterEach(async () => expect(await auditDifferences(api)).toEqual([]));

const unitsLeft = async (...products) =>
  (await other.get(`/v1/stock?productIds=${products.map(({ id }) => id).join()}`)).body.items.map(
    ({ available }) => available,
  );
const homeOf = async (shopper) => {
  const { points, coupons } = (await other.get('/v1/me/home', shopper)).body;
  return { points: points.balance, coupons: coupons.map(({ id }) => id) };
};
const paid = async (...args) => bodyOf(amend(api, await bodyOf(basket(api, ...args)), 'confirm'));
const create = (body, key?) =>
  api.admin.post('/v1/admin/products', { key, body: { name: 'Shoe', priceCents: 1, ...body } });
const patchOrder = ({ id }, metadata) =>
  api.admin.patch(`/v1/admin/orders/${id}`, { body: { metadata } });

describe('variants', () => {
  it("show their parent's rules at once, are hidden with it, and are listed only under it", async () => {
    const looks = {
      sku: ' SHOE-41 ',
      attributes: { size: 41 },
      images: ['https://cdn.example/41.png'],
    };
    const [shoe, small, large] = await createFamily(
      api,
      { perUserLimit: 1 },
      looks,
      {},
      { status: 'draft' },
    );
    const get = ({ id }, rest = '') => other.get(`/v1/products/${id}${rest}`);
    expect((await get(small)).body).toMatchObject({
      ...looks,
      sku: 'SHOE-41',
      parentId: shoe.id,
      perUserLimit: 1,
    });
    expect((await get(shoe, '/variants')).body).toEqual({
      items: [large, small],
      nextCursor: null,
    });
    expect((await other.get('/v1/products?limit=1')).body.items).toEqual([shoe]);
    const added = await createProduct(api, { parentId: shoe.id });
    expect((await get(shoe, '/variants?limit=1')).body).toEqual({
      items: [added],
      nextCursor: String(added.id),
    });

    await patchProduct(api, shoe, { holdSeconds: 60, status: 'paused' });
    expect((await get(small)).body).toMatchObject({ holdSeconds: 60, status: 'paused' });
    expect(outcome(await order(other, ada, small))).toBe('409 sale_paused');
    await patchProduct(api, shoe, { status: 'draft' });
    const hidden = [get(small), get(shoe, '/variants'), order(other, ada, small)];
    expect(countOutcomes(await Promise.all(hidden))).toEqual({ '404 not_found': 3 });
    expect(await unitsLeft(small)).toEqual([]);
  });

  it('refuse what would be ignored or ambiguous, and name the cause', async () => {
    const [shoe, small] = await createFamily(
      api,
      { reservationWindow: between(-9, 600) },
      { sku: 'boot-1' },
    );
    expect(faultyFields(await create({ parentId: shoe.id, perUserLimit: 1, capacity: 1 }))).toEqual(
      ['perUserLimit', 'capacity'],
    );
    expect(faultyFields(await patchProduct(api, small, { holdSeconds: 5 }))).toEqual([
      'holdSeconds',
    ]);
    for (const parentId of [small.id, 987654])
      expect(faultyFields(await create({ parentId }))).toEqual(['parentId']);
    expect(faultyFields(await patchProduct(api, small, { parentId: null }))).toEqual(['parentId']);
    expect(
      faultyFields(
        await create({ images: ['javascript:alert(1)'], attributes: { text: 'x'.repeat(4096) } }),
      ),
    ).toEqual(['attributes', 'images.0']);

    const restock = { key: 'k', body: { delta: 1, reason: 'Delivery' } };
    const refusals = [
      await create({ sku: 'BOOT-1' }),
      await patchProduct(api, shoe, { sku: 'boot-1' }),
      await order(api, ada, shoe),
      await api.admin.post(`/v1/admin/products/${shoe.id}/stock-adjustments`, restock),
      await api.post(`/v1/products/${small.id}/reservations`, ada),
      await api.admin.delete(`/v1/admin/products/${shoe.id}`),
    ];
    expect(refusals.map(({ body }) => body.code)).toEqual([
      'sku_taken',
      'sku_taken',
      'variant_required',
      'variant_required',
      'parent_required',
      'product_has_variants',
    ]);
  });

  it("share a buyer's limit and a reservation, over single orders and baskets", async () => {
    const rules = {
      perUserLimit: 4,
      requiresReservation: true,
      reservationWindow: between(-9, 600),
    };
    const [shoe, small, large] = await createFamily(api, rules, {}, {});
    expect(outcome(await order(api, ada, small))).toBe('409 reservation_required');
    await api.post(`/v1/products/${shoe.id}/reservations`, ada);
    await hold(api, ada, small);
    const pair = await paid(ada, [[small], [large]]);

    expect((await basket(other, ada, [[small], [large]])).body).toMatchObject({
      code: 'limit_reached',
      productId: large.id,
      remaining: 0,
    });
    await refund(api, pair, [[large]]);
    expect(outcome(await basket(other, ada, [[small], [large]]))).toBe('201');
  });

  it("share a capacity, which counts a deleted variant's sales and cannot be set below them", async () => {
    const [concert, stalls, circle, box] = await createFamily(
      api,
      { capacity: 5 },
      { stock: 4 },
      { stock: 2 },
      {},
    );
    await paid(ada, [[box, 2]]);
    await bodyOf(api.admin.delete(`/v1/admin/products/${box.id}`));
    expect(await unitsLeft(concert, stalls, circle)).toEqual([3, 3, 2]);
    expect(
      (
        await basket(api, bob, [
          [stalls, 2],
          [circle, 2],
        ])
      ).body,
    ).toMatchObject({ code: 'sold_out', productId: circle.id, available: 1 });

    const held = await hold(api, bob, stalls, { quantity: 3 });
    expect(outcome(await order(other, ada, circle))).toBe('409 sold_out');
    expect(await stockOf(api, concert)).toEqual({ total: 8, available: 3, held: 3, sold: 2 });
    expect((await patchProduct(api, concert, { capacity: 4 })).body).toMatchObject({
      code: 'capacity_too_low',
      taken: 5,
    });
    await withdraw(api, bob, held);
    await hold(other, ada, circle);
    await patchProduct(api, stalls, { status: 'paused' });
    expect((await bodyOf(api.admin.get(`/v1/admin/stock?ids=${concert.id}`))).items).toMatchObject([
      { hasVariants: true, available: 5, capacityLeft: 2, unitsLeft: 1 },
    ]);
  });
});

it('creates a product and its stock once when that is sent again with its key', async () => {
  const answers = await times(4, () => create({ stock: 5 }, 'shoe'));
  expect(answers.map(({ body }) => body)).toEqual(Array(4).fill(answers[0].body));
  expect((await stockOf(api, answers[0].body)).total).toBe(5);
  expect(outcome(await create({ stock: 6 }, 'shoe'))).toBe('422 idempotency_key_reused');
});

describe('an order of several lines', () => {
  it('is placed whole or not at all, with one hold and one entry in the feed', async () => {
    const [oar, sail] = [
      await createProduct(api, { stock: 3 }),
      await createProduct(api, { priceCents: 10, holdSeconds: 60 }),
    ];
    const { cursor } = await readFeed(api);
    expect((await basket(api, ada, [[sail], [oar, 2], [oar, 2]])).body).toMatchObject({
      code: 'sold_out',
      productId: oar.id,
      available: 3,
    });
    expect((await basket(api, ada, [[sail], [{ id: 987654 }]])).body).toMatchObject({
      status: 404,
      productId: 987654,
    });
    expect(await unitsLeft(oar, sail)).toEqual([3, 100]);

    const held = await bodyOf(basket(api, ada, [[sail], [oar], [sail]], { key: 'k' }));
    expect(held).toMatchObject({
      productId: null,
      quantity: null,
      unitPriceCents: null,
      lines: [
        { productId: sail.id, quantity: 2, unitPriceCents: 10, refundedQuantity: 0 },
        { productId: oar.id, quantity: 1, unitPriceCents: 4900, refundedQuantity: 0 },
      ],
      subtotalCents: 4920,
      totalCents: 4920,
    });
    expect(Date.parse(held.expiresAt) - Date.parse(held.createdAt)).toBe(60_000);
    expect(await bodyOf(basket(other, ada, [[oar], [sail, 2]], { key: 'k' }))).toEqual(held);
    expect(outcome(await basket(other, ada, [[oar]], { key: 'k' }))).toBe(
      '422 idempotency_key_reused',
    );

    await fleet.mysql.query('UPDATE orders SET expires_at = created_at WHERE id = ?', [held.id]);
    await until(async () => (await stockOf(api, oar)).available === 3);
    expect(await stockOf(api, sail)).toMatchObject({ available: 100 });
    expect((await readFeed(api, cursor)).changes.map(({ type }) => type)).toEqual([
      'placed',
      'expired',
    ]);
  });

  it.each([
    [{}, ['productId', 'quantity']],
    [{ lines: [] }, ['lines']],
    [{ lines: [{ productId: 1 }] }, ['lines.0.quantity']],
    [{ lines: [{ productId: 1, quantity: 1 }], quantity: 2 }, ['quantity']],
    [{ lines: Array(21).fill({ productId: 1, quantity: 1 }) }, ['lines']],
    [{ lines: Array(2).fill({ productId: 1, quantity: 6_000 }) }, ['lines']],
    [{ productId: 1, quantity: 1, points: -1 }, ['points']],
  ])('names the field at fault in bad input %#', async (body, fields) => {
    expect(faultyFields(await api.post('/v1/orders', { ...ada, key: 'k', body }))).toEqual(fields);
  });

  it("is in each of its products' lists and packing lists, and ranks under their parents", async () => {
    const [shoe, small, large] = await createFamily(
      api,
      {},
      { priceCents: 100, sku: 'S' },
      { priceCents: 200, sku: 'L' },
    );
    const laces = await createProduct(api, { priceCents: 100 });
    const single = await paid(ada, [[large, 40]]);
    const coupon = await grantCoupon(api, bob, 100);
    const mixed = await paid(bob, [[small], [laces], [large]], { couponId: coupon.id });
    await patchOrder(mixed, { ship: 'express' });

    const listed = async (filter) =>
      (await pagesOf(api, `/v1/admin/orders?limit=1&${filter}`)).flatMap(({ items }) =>
        items.map(({ id }) => id),
      );
    expect(await listed(`productId=${shoe.id}`)).toEqual([mixed.id, single.id]);
    expect(await listed(`productId=${large.id}&status=confirmed`)).toEqual([mixed.id, single.id]);
    expect(await listed(`productId=${laces.id}`)).toEqual([mixed.id]);
    expect(await listed(`productId=${shoe.id}&userId=${bob.id}`)).toEqual([mixed.id]);
    expect(await listed(`productId=${shoe.id}&userId=${ada.id}`)).toEqual([single.id]);
    expect(await listed(`productId=${laces.id}&userId=${ada.id}`)).toEqual([]);

    const csv = (await api.admin.get(`/v1/admin/products/${shoe.id}/orders.csv`)).body;
    const [header, ...rows] = csv
      .trim()
      .split('\r\n')
      .map((row) => row.split(','));
    const column = (name) => rows.map((row) => row[header.indexOf(name)]);
    expect(['sku', 'totalCents', 'discountCents', 'metadata'].map(column)).toEqual([
      ['S', 'L', 'L'],
      ['75', '150', '8000'],
      ['25', '50', '0'],
      ['"{""ship"":""express""}"', '"{""ship"":""express""}"', ''],
    ]);
    await refund(api, single, [[large, 2]]);
    const { items } = (await other.get('/v1/leaderboards/sales?period=day&limit=1')).body;
    expect(items).toMatchObject([{ productId: shoe.id, sold: 40 }]);
  });
});

describe('a coupon and points', () => {
  it.each([
    ['withdrawn', (held) => withdraw(api, ada, held)],
    [
      'expired',
      ({ id }) =>
        fleet.mysql
          .query('UPDATE orders SET expires_at = created_at WHERE id = ?', [id])
          .then(() => amend(api, { id }, 'confirm')),
    ],
    [
      'refunded',
      (held) =>
        amend(api, held, 'confirm').then(() =>
          amend(api, held, 'cancel', { reason: 'Lost', restock: false }),
        ),
    ],
  ])('are held with an order, and come back when it is %s', async (_, end) => {
    const [product, coupon] = [await createProduct(api), await grantCoupon(api, ada, 900)];
    await grantPoints(api, ada, 1_500);
    expect(await homeOf(ada)).toEqual({ points: 1_500, coupons: [coupon.id] });
    const held = await bodyOf(
      basket(api, ada, [[product]], { couponId: coupon.id, points: 1_000 }),
    );

    expect(held).toMatchObject({ subtotalCents: 4_900, discountCents: 1_900, totalCents: 3_000 });
    expect(await homeOf(ada)).toEqual({ points: 500, coupons: [] });
    await end(held);
    expect(await homeOf(ada)).toEqual({ points: 1_500, coupons: [coupon.id] });
  });

  it.each([
    ['coupon_redeemed', async () => ({ couponId: (await grantCoupon(api, ada, 5)).id })],
    ['insufficient_points', async () => ({ points: (await grantPoints(api, ada, 5)).balance })],
  ])('go to one of several orders at once, and the others get %s', async (code, grant) => {
    const [products, spend] = [await times(2, () => createProduct(api)), await grant()];
    const table = spend.points ? 'point_balances' : 'coupons';
    const lock = await holdLocks(fleet.mysql, 'SELECT * FROM ?? WHERE user_id = ? FOR UPDATE', [
      table,
      ada.id,
    ]);
    const answers = times(6, (n) => basket(either(n), ada, [[products[n % 2]]], spend));
    await untilLockWaits(fleet.mysql, 2);
    await lock.release();
    expect(countOutcomes(await answers)).toEqual({ '201': 1, [`409 ${code}`]: 5 });
  });

  it("never make a total negative, and are refused if expired or another user's", async () => {
    const product = await createProduct(api);
    const [large, old] = [await grantCoupon(api, ada, 10_000), await grantCoupon(api, ada, 1, -1)];
    await grantPoints(api, ada, 10);
    expect(outcome(await basket(api, bob, [[product]], { couponId: large.id }))).toBe(
      '404 not_found',
    );
    expect(outcome(await basket(api, ada, [[product]], { couponId: old.id }))).toBe(
      '409 coupon_expired',
    );
    expect(await paid(ada, [[product]], { couponId: large.id, points: 10 })).toMatchObject({
      discountCents: 4_900,
      totalCents: 0,
      points: 0,
    });
    expect((await homeOf(ada)).points).toBe(10);
  });
});

describe('refunds by line', () => {
  it('add up to what was paid, with points in proportion, for three units at 333 with 100 off', async () => {
    const [product, coupon] = [
      await createProduct(api, { priceCents: 333 }),
      await grantCoupon(api, ada, 70),
    ];
    await grantPoints(api, ada, 30);
    const bought = await paid(ada, [[product, 3]], { couponId: coupon.id, points: 30 });
    const { cursor } = await readFeed(api);
    expect(await homeOf(ada)).toEqual({ points: 8, coupons: [] });

    const steps = [];
    for (const restock of [true, false, true]) {
      const { amountCents } = await bodyOf(refund(other, bought, [[product]], { restock }));
      steps.push({ amountCents, ...(await homeOf(ada)) });
    }
    expect(steps).toEqual([
      { amountCents: 299, points: 10 + 6, coupons: [] },
      { amountCents: 300, points: 20 + 3, coupons: [] },
      { amountCents: 300, points: 30, coupons: [coupon.id] },
    ]);
    expect(await stockOf(api, product)).toEqual({ total: 99, available: 99, held: 0, sold: 0 });
    const { changes } = await readFeed(api, cursor);
    expect(changes.map(({ type }) => type)).toEqual([
      'partly_refunded',
      'partly_refunded',
      'refunded',
    ]);
    expect(changes[2].order).toMatchObject({ status: 'cancelled', refundedCents: 899 });
    const listed = await bodyOf(api.admin.get(`/v1/admin/orders/${bought.id}/refunds`));
    expect(listed.items.reverse()).toEqual(changes.map((change) => change.refund));
  });

  it('count a line that cost nothing, which then cannot be refunded again', async () => {
    const [oar, gift] = [await createProduct(api), await createProduct(api, { priceCents: 0 })];
    const bought = await paid(ada, [[oar], [gift]]);
    expect((await bodyOf(refund(api, bought, [[gift]]))).amountCents).toBe(0);
    expect(outcome(await refund(api, bought, [[gift]]))).toBe('409 refund_too_large');
  });

  it('happen once for a key, never pass what was bought, and leave the rest to a cancellation', async () => {
    const [oar, sail] = await times(2, () => createProduct(api, { priceCents: 100 }));
    const held = await bodyOf(basket(api, ada, [[oar, 3], [sail]]));
    expect(outcome(await refund(api, held, [[oar]]))).toBe('409 order_not_confirmed');
    await amend(api, held, 'confirm');

    const repeats = await times(6, (n) => refund(either(n), held, [[oar]], { key: 'k' }));
    expect(repeats.map(({ body }) => body)).toEqual(Array(6).fill(repeats[0].body));
    expect(repeats.filter(({ headers }) => !headers['idempotent-replayed'])).toHaveLength(1);
    expect(outcome(await refund(api, held, [[sail]], { key: 'k' }))).toBe(
      '422 idempotency_key_reused',
    );
    expect(countOutcomes(await times(6, (n) => refund(either(n), held, [[oar]])))).toEqual({
      '201': 2,
      '409 refund_too_large': 4,
    });

    const cancelled = await bodyOf(amend(api, held, 'cancel', { reason: 'Lost', restock: false }));
    expect(cancelled).toMatchObject({
      refundedCents: 400,
      lines: [{ refundedQuantity: 3 }, { refundedQuantity: 1 }],
    });
    expect(await unitsLeft(oar, sail)).toEqual([100, 99]);
    expect(await bodyOf(refund(api, held, [[oar]], { key: 'k' }))).toEqual(repeats[0].body);
  });
});

describe('a payment', () => {
  it("may cover one buyer's orders, but not another buyer's, even at the same moment", async () => {
    const products = await times(2, () => createProduct(api));
    const [first, second, theirs] = [
      await hold(api, ada, products[0]),
      await hold(api, ada, products[0]),
      await hold(api, bob, products[1]),
    ];
    const payment = { paymentRef: `pay_${first.id}` };
    // The first confirmation has written its reference by the time that a hook waits for this row.
    const gate = await holdLocks(fleet.mysql, 'INSERT INTO order_points VALUES (?, 0)', [first.id]);
    const confirming = amend(api, first, 'confirm', payment);
    await untilLockWaits(fleet.mysql, 1);
    const racing = amend(other, theirs, 'confirm', payment);
    await untilLockWaits(fleet.mysql, 2);
    await gate.release('ROLLBACK');

    expect(outcome(await confirming)).toBe('200');
    expect((await racing).body).toMatchObject({
      status: 409,
      code: 'payment_ref_reused',
      orderId: first.id,
    });
    await bodyOf(amend(other, second, 'confirm', payment));
    const { items } = await bodyOf(
      api.admin.get(`/v1/admin/orders?paymentRef=${payment.paymentRef}`),
    );
    expect(items.map(({ id }) => id)).toEqual([second.id, first.id]);
  });

  it('may be repeated with its own metadata after a PATCH, and with no other', async () => {
    const held = await hold(api, ada, await createProduct(api));
    const confirm = (metadata) => amend(other, held, 'confirm', { metadata });
    await confirm({ street: 'Quay', number: 1 });
    const { body } = await confirm({ street: 'Dock' });
    expect(body).toMatchObject({
      status: 409,
      code: 'metadata_mismatch',
      detail: expect.stringContaining('PATCH'),
    });

    const { cursor } = await readFeed(api);
    for (const street of ['Dock', 'Pier', 'Pier']) await bodyOf(patchOrder(held, { street }));
    expect((await bodyOf(confirm({ number: 1, street: 'Quay' }))).metadata).toEqual({
      street: 'Pier',
    });
    expect((await readFeed(api, cursor)).changes.map(({ type }) => type)).toEqual([
      'updated',
      'updated',
    ]);

    await api.admin.post(`/v1/admin/users/${ada.id}/erase`);
    expect(outcome(await patchOrder(held, { street: 'Quay' }))).toBe('409 account_erased');
    expect(
      JSON.stringify(await fleet.mysql.query('SELECT * FROM orders WHERE id = ?', [held.id])),
    ).not.toMatch(/Quay|Pier/);
  });
});

it.each(['disable', 'erase'])(
  'cancels the holds that are not being paid for, when you %s their buyer',
  async (action) => {
    const product = await createProduct(api, { stock: 3 });
    const [paying] = [
      await hold(api, ada, product),
      await hold(api, ada, product, { quantity: 2 }),
    ];
    await amend(api, paying, 'extend');
    await bodyOf(other.admin.post(`/v1/admin/users/${ada.id}/${action}`));

    await until(async () => (await stockOf(api, product)).available === 2);
    expect(outcome(await amend(api, paying, 'confirm'))).toBe('200');
  },
);

it.each([
  [
    'a capacity that is exceeded',
    'UPDATE products SET capacity = 1 WHERE id = @parent',
    'UPDATE products SET capacity = NULL WHERE id = @parent',
  ],
  [
    'a total that is not the sum of its lines',
    'UPDATE orders SET total_cents = total_cents + 1 WHERE id = @id',
    'UPDATE orders SET total_cents = total_cents - 1 WHERE id = @id',
  ],
  [
    'an amount that no refund explains',
    'UPDATE orders SET refunded_cents = 1 WHERE id = @id',
    'UPDATE orders SET refunded_cents = 0 WHERE id = @id',
  ],
  [
    'a coupon that is free again',
    'UPDATE coupons SET redemption_ref = NULL WHERE id = @coupon',
    'UPDATE coupons SET redemption_ref = @id WHERE id = @coupon',
  ],
])('has the audit find %s', async (name, spoil, mend) => {
  for (const hasTwoLines of [false, true]) {
    const [shoe, small, large] = await createFamily(api, {}, {}, {});
    const couponId = (await grantCoupon(api, ada, 5)).id;
    const { id } = await paid(ada, [[small], [hasTwoLines ? large : small]], { couponId });
    const run = (sql) =>
      fleet.mysql.query(`SET @parent = ?, @id = ?, @coupon = ?; ${sql}`, [shoe.id, id, couponId]);
    await run(spoil);
    expect(await auditDifferences(api)).toMatchObject([
      name.includes('capacity')
        ? { productId: shoe.id, overCapacity: 1 }
        : { productId: small.id, misstatedOrders: [id] },
    ]);
    await run(mend);
  }
});
