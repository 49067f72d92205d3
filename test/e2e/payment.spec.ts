import {
  amend,
  auditDifferences,
  countOutcomes,
  faultyFields,
  hold,
  lockStock,
  order,
  outcome,
  pagesOf,
  patchProduct,
  readFeed,
  type Shopper,
  stockOf,
  untilLockWaits,
  withdraw,
} from '../orders/support.js';
import {
  createProduct,
  createShoppers,
  mapConcurrent,
  until,
  useFleet,
  ZONE_AT_NOON,
} from '../support/index.js';

const fleet = useFleet({ sharedMysql: true, env: { TIME_ZONE: ZONE_AT_NOON } });
const either = (index: number) => fleet.instances[index % 2]!.api;
const refund = { reason: 'Returned', restock: true };

let ada: Shopper;
beforeEach(async () => void ([ada] = await createShoppers(either(0), 1)));
afterEach(async () => expect(await auditDifferences(either(0))).toEqual([]));

const pointsOf = async ({ id }: Shopper) =>
  (await either(1).admin.get(`/v1/admin/users/${id}/points`)).body.balance;

describe('confirming', () => {
  it('accepts the same payment again, and shows up a second one', async () => {
    const product = await createProduct(either(0));
    const held = await hold(either(0), ada, product, { quantity: 2 });
    const metadata = { card: "Ada's 💳 ?", risk: [1, null] };
    const payments = await Promise.all(
      [0, 1].map((n) => amend(either(n), held, 'confirm', { paymentRef: `pay_${n}`, metadata })),
    );

    expect(countOutcomes(payments)).toEqual({ '200': 1, '409 payment_ref_mismatch': 1 });
    const confirmed = payments.find(({ status }) => status === 200)!.body;
    const { paymentRef } = confirmed;
    expect(confirmed).toMatchObject({
      status: 'confirmed',
      confirmedAt: expect.any(String),
      metadata,
    });
    expect((await amend(either(0), held, 'confirm', { paymentRef })).body).toEqual(confirmed);
    expect((await amend(either(1), held, 'confirm')).body).toEqual(confirmed);
    expect(await stockOf(either(0), product)).toMatchObject({ available: 98, held: 0, sold: 2 });
    expect(outcome(await withdraw(either(0), ada, held))).toBe('409 order_confirmed');
    expect((await either(0).get(`/v1/orders/${held.id}`, ada)).body).toEqual({
      ...held,
      status: 'confirmed',
      confirmedAt: confirmed.confirmedAt,
    });
  });

  it('takes the payment of a buyer who has been erased, and none of its metadata', async () => {
    const held = await hold(either(0), ada, await createProduct(either(0)));
    await amend(either(0), held, 'extend');
    await either(1).admin.post(`/v1/admin/users/${ada.id}/erase`);
    const payment = { paymentRef: 'pay_erased', metadata: { address: '1 Quay Street' } };
    const confirmed = { status: 'confirmed', paymentRef: 'pay_erased', metadata: null };
    expect((await amend(either(0), held, 'confirm', payment)).body).toMatchObject(confirmed);
    expect((await either(1).admin.get(`/v1/admin/orders/${held.id}`)).body).toMatchObject(
      confirmed,
    );
  });

  it('waits for no other write to the buyer', async () => {
    const held = await hold(either(0), ada, await createProduct(either(0)));
    const other = await fleet.mysql.connect();
    await other.query("BEGIN; UPDATE users SET nickname = 'Busy' WHERE id = ?", [ada.id]);
    const confirming = amend(either(0), held, 'confirm', { metadata: { ship: 'express' } });
    expect(outcome(await confirming.finally(() => other.end()))).toBe('200');
  });

  it('leaves no metadata when it races the erasure of each of 15 buyers', async () => {
    const product = await createProduct(either(0));
    const buyers = await createShoppers(either(0), 15);
    const answers = await mapConcurrent(buyers, 5, async (buyer) => {
      const held = await hold(either(0), buyer, product);
      await amend(either(0), held, 'extend');
      return Promise.all([
        either(1).admin.post(`/v1/admin/users/${buyer.id}/erase`),
        amend(either(0), held, 'confirm', { metadata: { address: '1 Quay Street' } }),
      ]);
    });
    expect(countOutcomes(answers.flat())).toEqual({ '200': 30 });
    const kept = 'SELECT id FROM orders WHERE product_id = ? AND metadata IS NOT NULL';
    expect(await fleet.mysql.query(kept, [product.id])).toEqual([]);
  });

  it('refuses an order that is cancelled or unknown, and bad input by name', async () => {
    const { api } = fleet.a;
    const held = await hold(api, ada, await createProduct(api));
    const metadata = { note: 'x'.repeat(4096) };
    expect(faultyFields(await amend(api, held, 'confirm', { metadata }))).toEqual(['metadata']);
    expect(faultyFields(await amend(api, held, 'cancel'))).toEqual(['reason', 'restock']);

    await withdraw(api, ada, held);
    expect(outcome(await amend(api, held, 'confirm'))).toBe('409 order_cancelled');
    expect(outcome(await amend(api, { id: '987654321' }, 'confirm'))).toBe('404 not_found');
  });

  it('refuses a hold that is past its time, even ahead of the sweep', async () => {
    const { a, mysql } = fleet;
    const product = await createProduct(a.api);
    const held = await hold(a.api, ada, product);
    const lock = await lockStock(mysql, product);
    const answer = amend(a.api, held, 'confirm');
    await untilLockWaits(mysql, 1);
    await lock.release(`UPDATE orders SET expires_at = NOW(3) WHERE id = ${held.id}; COMMIT`);

    expect(outcome(await answer)).toBe('409 order_expired');
    expect(await stockOf(a.api, product)).toMatchObject({ available: 100, held: 0, sold: 0 });
  });
});

describe('extending', () => {
  it('keeps the hold past its time and from the buyer, and never shortens it', async () => {
    const { api } = fleet.a;
    const product = await createProduct(api, { holdSeconds: 300 });
    const held = await hold(api, ada, product);
    const extended = (await amend(api, held, 'extend', { seconds: 600 })).body;
    expect(Date.parse(extended.expiresAt) - Date.parse(extended.extendedAt)).toBe(600_000);
    expect((await amend(api, held, 'extend', { seconds: 1 })).body.expiresAt).toBe(
      extended.expiresAt,
    );
    expect(outcome(await withdraw(api, ada, held))).toBe('409 payment_in_progress');

    const later = await hold(api, ada, product);
    // As if five minutes had passed.
    await fleet.mysql.query(
      'UPDATE orders SET expires_at = expires_at - INTERVAL 300 SECOND WHERE product_id = ?',
      [product.id],
    );
    await until(
      async () => (await api.get(`/v1/orders/${later.id}`, ada)).body.status === 'expired',
    );
    expect(outcome(await amend(api, later, 'extend'))).toBe('409 order_expired');
    expect(outcome(await amend(api, held, 'confirm'))).toBe('200');
    expect(outcome(await amend(api, held, 'extend'))).toBe('409 order_confirmed');
  });
});

describe('cancelling as the shop', () => {
  it.each([
    ['held', true, 100],
    ['held', false, 97],
    ['confirmed', true, 100],
    ['confirmed', false, 97],
  ])('ends a %s order once, with restock %s leaving %i', async (status, restock, total) => {
    const product = await createProduct(either(0));
    const held = await hold(either(0), ada, product, { quantity: 3 });
    await amend(either(0), held, status === 'held' ? 'extend' : 'confirm');
    const answers = await Promise.all(
      [0, 1, 0, 1].map((n) => amend(either(n), held, 'cancel', { reason: 'Broken', restock })),
    );

    for (const { body } of answers) {
      expect(body).toMatchObject({
        status: 'cancelled',
        cancelReason: 'Broken',
        restocked: restock,
      });
    }
    expect(await stockOf(either(0), product)).toEqual({
      total,
      available: total,
      held: 0,
      sold: 0,
    });
    const [ledger] = await pagesOf(either(0), `/v1/admin/products/${product.id}/stock-adjustments`);
    expect(ledger.items.slice(0, -1)).toMatchObject(
      restock ? [] : [{ delta: -3, reason: 'Broken', orderId: held.id }],
    );
    expect(await pointsOf(ada)).toBe(0);
  });
});

describe('the hooks', () => {
  it('rank products by units confirmed and not refunded, leaving out drafts', async () => {
    const { api } = fleet.a;
    const sell = async (product, quantity) =>
      (await amend(api, await hold(api, ada, product, { quantity }), 'confirm')).body;
    const [second, first, draft] = await mapConcurrent(['Oar', 'Sail', 'Mast'], 1, (name) =>
      createProduct(api, { name }),
    );
    await sell(first, 30);
    await sell(second, 20);
    await amend(api, await sell(second, 40), 'cancel', refund);
    await hold(api, ada, second, { quantity: 50 });
    await sell(draft, 90);
    await patchProduct(api, draft, { status: 'draft' });
    await fleet.mysql.query("INSERT INTO product_sales VALUES (?, '2020-01-01', 99)", [second.id]);

    const items = [
      { productId: first.id, name: 'Sail', sold: 30 },
      { productId: second.id, name: 'Oar', sold: 20 },
    ];
    for (const period of ['all', 'day']) {
      const { body } = await either(1).get(`/v1/leaderboards/sales?period=${period}&limit=2`);
      expect(body).toEqual({ items });
    }
  });
});

it('keeps stock, points and the feed in step while confirm, extend, cancel, refund and expiry race', async () => {
  const { a, mysql } = fleet;
  const { cursor } = await readFeed(a.api);
  const product = await createProduct(a.api, { stock: 300, priceCents: 100 });
  const holds = await mapConcurrent(Array(300).keys(), 50, (n) => hold(either(n), ada, product));
  // A third are due as the race begins, a third fall due during it, and a third outlast it.
  await mysql.query(
    `UPDATE orders SET expires_at = NOW(3) + INTERVAL (id % 3) * (id % 50) * 30000 MICROSECOND
     WHERE product_id = ? AND id % 3 < 2`,
    [product.id],
  );

  const races = await mapConcurrent(holds, 30, (held, n) => {
    const moves = [
      () => amend(either(n), held, 'confirm', { paymentRef: `pay_${held.id}` }),
      () => withdraw(either(n + 1), ada, held),
      () => amend(either(n), held, 'extend'),
      () => amend(either(n + 1), held, 'cancel', { reason: 'Raced', restock: n % 2 === 0 }),
    ].slice(0, n % 5 < 2 ? 3 : 4);
    return Promise.all([...moves.splice(n % 4), ...moves].map((move) => move()));
  });
  expect(new Set(races.flat().map(({ status }) => status))).toEqual(new Set([200, 409]));

  const histories = new Map<string, string[]>(holds.map(({ id }) => [id, []]));
  for (const change of (await readFeed(a.api, cursor)).changes) {
    histories.get(change.order.id)?.push(change.type);
  }
  const stories = [...histories.values()].map((types) => types.join(' '));
  const lawful = /^placed( extended)? (expired|cancelled|confirmed|confirmed refunded)$/;
  expect(stories.filter((story) => !lawful.test(story))).toEqual([]);
  const sold = stories.filter((story) => story.endsWith('confirmed')).length;
  const stock = await stockOf(a.api, product);
  expect(stock).toMatchObject({ held: 0, sold, total: stock.available + sold });
  expect(await pointsOf(ada)).toBe(sold);
  expect(outcome(await order(a.api, ada, product, { quantity: stock.available }))).toBe('201');
});
