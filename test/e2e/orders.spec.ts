import {
  amend,
  auditDifferences,
  between,
  countOutcomes,
  faultyFields,
  hold,
  lockStock,
  order,
  orderInFlight,
  outcome,
  patchProduct,
  type Shopper,
  recordStatements,
  stockOf,
  times,
  untilLockWaits,
  withdraw,
} from '../orders/support.js';
import { createProduct, createShoppers, mapConcurrent, until, useFleet } from '../support/index.js';

const fleet = useFleet();
const either = (index: number) => fleet.instances[index % 2]!.api;

let shoppers: Shopper[];
let ada: Shopper;
let bob: Shopper;
beforeAll(async () => {
  shoppers = await createShoppers(fleet.a.api, 5000);
  [ada, bob] = shoppers;
});

afterEach(async () => expect(await auditDifferences(fleet.a.api)).toEqual([]));

describe('a rush on two instances', () => {
  it.each([
    [100, 50],
    [5000, 500],
  ])('sells %i buyers exactly %i units, each stored as it was answered', async (buyers, stock) => {
    const product = await createProduct(either(0), { stock });
    const answers = await mapConcurrent(shoppers.slice(0, buyers), 256, (shopper, index) =>
      order(either(index), shopper, product),
    );

    expect(countOutcomes(answers)).toEqual({ '201': stock, '409 sold_out': buyers - stock });
    const stored = await fleet.mysql.query('SELECT id, user_id FROM orders WHERE product_id = ?', [
      product.id,
    ]);
    const told = answers.flatMap(({ status, body }, index) =>
      status === 201 ? `${body.id} ${shoppers[index]!.id}` : [],
    );
    expect(stored.map((row) => `${row.id} ${row.user_id}`).sort()).toEqual(told.sort());
    expect(await stockOf(either(1), product)).toEqual({
      total: stock,
      available: 0,
      held: stock,
      sold: 0,
    });
  });

  it("keeps one user to the limit while each instance's batch waits for the lock", async () => {
    const product = await createProduct(either(0), { perUserLimit: 3 });
    const lock = await lockStock(fleet.mysql, product);
    const answers = times(40, (index) => order(either(index), ada, product));
    await untilLockWaits(fleet.mysql, 2);
    await lock.release();

    expect(countOutcomes(await answers)).toEqual({ '201': 3, '409 limit_reached': 37 });
  });

  it('refuses a sold-out product with no lock and no write, and sells a returned unit at once', async () => {
    const product = await createProduct(either(0), { stock: 1 });
    const held = await hold(either(0), ada, product);
    const lock = await lockStock(fleet.mysql, product);

    const statements = await recordStatements(fleet.mysql, async (soFar) => {
      const answers = await times(200, (index) => order(either(index), bob, product));
      expect(countOutcomes(answers)).toEqual({ '409 sold_out': 200 });
      return soFar();
    });
    await lock.release();
    const onOrders = statements.filter((sql) => /\bstock\b|INTO orders/.test(sql));
    expect(onOrders.length).toBeLessThan(200);
    expect(onOrders.length).toBeGreaterThan(0);
    expect(onOrders.filter((sql) => !sql.startsWith('SELECT') || /FOR UPDATE/.test(sql))).toEqual(
      [],
    );

    await withdraw(either(0), ada, held);
    await hold(either(1), bob, product);
  });
});

describe('an Idempotency-Key', () => {
  it('gives one order when sent 50 times at once, that order after the sell-out, and 422 for another body', async () => {
    const [product, other] = await times(2, () => createProduct(either(0), { stock: 1 }));
    const key = 'fifty';
    const answers = await times(50, (index) => order(either(index), ada, product, { key }));

    expect(countOutcomes(answers)).toEqual({ '201': 50 });
    expect(new Set(answers.map(({ body }) => body.id)).size).toBe(1);
    expect(answers.filter(({ headers }) => !headers['idempotent-replayed'])).toHaveLength(1);
    expect(await hold(either(1), ada, product, { key: `"${key}"` })).toEqual(answers[0]!.body);
    const reuses = [
      await order(either(0), ada, other, { key }),
      await order(either(0), ada, product, { key, quantity: 2 }),
    ];
    expect(countOutcomes(reuses)).toEqual({ '422 idempotency_key_reused': 2 });
  });

  it.each([
    ['COMMIT', { '422 idempotency_key_reused': 2 }],
    ['ROLLBACK', { '201': 1, '422 idempotency_key_reused': 1 }],
  ])(
    'racing on three products gives one order and harms no other buyer, if the first ends in %s',
    async (ending, expected) => {
      const products = await times(3, () => createProduct(either(0)));
      const key = `raced to ${ending}`;
      // The other two batches find the key free, and then wait to insert it.
      const first = await orderInFlight(fleet.mysql, ada, products[2], key);
      const raced = times(2, (index) => order(either(index), ada, products[index], { key }));
      const others = times(40, (index) => order(either(index), bob, products[index % 2]));
      await untilLockWaits(fleet.mysql, 2);
      await first.release(ending);

      expect(countOutcomes(await raced)).toEqual(expected);
      expect(countOutcomes(await others)).toEqual({ '201': 40 });
    },
  );

  it('is case-sensitive and per user, and a refusal is not remembered', async () => {
    const product = await createProduct(either(0), { status: 'paused' });
    expect(outcome(await order(either(0), ada, product, { key: 'K' }))).toBe('409 sale_paused');
    await patchProduct(either(0), product, { status: 'live' });

    for (const key of ['K', 'k', '"k "', "'?\\", 'k'.repeat(255)]) {
      for (const shopper of [ada, bob, ada]) await hold(either(1), shopper, product, { key });
    }
    expect((await stockOf(either(0), product)).held).toBe(10);
  });

  it('replays the order as it is now, whatever has become of the product', async () => {
    const { api } = fleet.a;
    const product = await createProduct(api);
    const replay = () => hold(either(1), ada, product, { key: 'lasting' });
    const confirmed = (await amend(api, await replay(), 'confirm')).body;

    const changes = [
      { requiresReservation: true, priceCents: 1 },
      { status: 'paused' },
      { saleWindow: between(-9, -1) },
      { status: 'draft' },
    ];
    for (const change of changes) {
      await patchProduct(api, product, change);
      expect(confirmed).toMatchObject(await replay());
    }
    await api.admin.delete(`/v1/admin/products/${product.id}`);
    expect(confirmed).toMatchObject(await replay());
  });
});

describe('placing an order', () => {
  it.each([
    ['404 not_found', { status: 'draft' }],
    ['409 sale_not_open', { saleWindow: between(600, 900), status: 'paused', stock: 0 }],
    ['409 sale_closed', { saleWindow: between(-9, -1), status: 'paused' }],
    ['409 sale_paused', { status: 'paused', requiresReservation: true }],
    ['409 reservation_required', { requiresReservation: true, stock: 0 }],
    ['409 sold_out', { stock: 1, perUserLimit: 1 }],
    ['409 limit_reached', { perUserLimit: 1 }],
  ])('answers %s ahead of the refusals after it', async (refusal, terms) => {
    const product = await createProduct(either(0), terms);
    expect(outcome(await order(either(1), ada, product, { quantity: 2 }))).toBe(refusal);
  });

  it('takes a reservation from the moment that it is accepted', async () => {
    const terms = { requiresReservation: true, reservationWindow: between(-9, 600) };
    const product = await createProduct(either(0), terms);
    await either(0).post(`/v1/products/${product.id}/reservations`, ada);

    await hold(either(1), ada, product);
    expect(outcome(await order(either(1), bob, product))).toBe('409 reservation_required');
  });

  it('counts held and confirmed units toward the limit, and no others', async () => {
    const { api } = fleet.a;
    const product = await createProduct(api, { perUserLimit: 3 });
    await amend(api, await hold(api, ada, product), 'confirm');
    const held = await hold(api, ada, product);
    const refused = await order(api, ada, product, { quantity: 2 });
    expect(refused.body).toMatchObject({ code: 'limit_reached', remaining: 1 });

    await withdraw(api, ada, held);
    await hold(api, ada, product, { quantity: 2 });
  });

  it.each([
    ['paused', () => ({ status: 'paused' }), { code: 'sale_paused' }],
    ['repriced', () => ({ priceCents: 5 }), { unitPriceCents: 5 }],
    ['closed', () => ({ saleWindow: between(-9, 0) }), { code: 'sale_closed' }],
  ])('goes by a product that was %s while its batch waited', async (_, change, expected) => {
    const product = await createProduct(either(0));
    const lock = await lockStock(fleet.mysql, product);
    const answer = order(either(1), ada, product);
    await untilLockWaits(fleet.mysql, 1);
    await patchProduct(either(0), product, change());
    await lock.release();

    expect((await answer).body).toMatchObject(expected);
  });

  it('never leaves a hold on a product that is deleted while its batch waits', async () => {
    const product = await createProduct(either(0));
    const lock = await lockStock(fleet.mysql, product);
    const deletion = either(0).admin.delete(`/v1/admin/products/${product.id}`);
    await untilLockWaits(fleet.mysql, 1);
    const answer = order(either(1), ada, product);
    await untilLockWaits(fleet.mysql, 2);
    await lock.release();

    expect([
      ['204', '404 not_found'],
      ['409 product_has_holds', '201'],
    ]).toContainEqual([outcome(await deletion), outcome(await answer)]);
  });

  it('prices the largest order exactly, and refuses a larger one', async () => {
    const { api } = fleet.a;
    const product = await createProduct(api, { priceCents: 99_999_999_999, stock: 20_000 });
    const { id } = await hold(api, ada, product, { quantity: 9_999 });
    const { body } = await amend(api, { id }, 'confirm');

    expect(BigInt(body.totalCents)).toBe(99_999_999_999n * 9_999n);
    for (const quantity of [10_001, 0, 1.5]) {
      expect(faultyFields(await order(api, ada, product, { quantity }))).toEqual(['quantity']);
    }
  });
});

describe('a buyer', () => {
  it("sees their own orders, newest first, and a 404 for another's", async () => {
    const { api } = fleet.a;
    const [buyer] = await createShoppers(api, 1);
    const product = await createProduct(api);
    const [first, second] = [await hold(api, buyer, product), await hold(api, buyer, product)];

    const page = (await either(1).get('/v1/me/orders?limit=1', buyer)).body;
    expect(page.items).toEqual([second]);
    expect((await api.get(`/v1/me/orders?cursor=${page.nextCursor}`, buyer)).body).toEqual({
      items: [first],
      nextCursor: null,
    });
    expect(outcome(await api.get(`/v1/orders/${first.id}`, bob))).toBe('404 not_found');
    expect(outcome(await withdraw(api, bob, first))).toBe('404 not_found');
    expect(faultyFields(await api.get('/v1/orders/1e3', buyer))).toEqual(['id']);
  });

  it('returns the units once, however often they cancel', async () => {
    const product = await createProduct(either(0), { stock: 5 });
    const held = await hold(either(0), ada, product, { quantity: 2 });
    const answers = await times(10, (index) => withdraw(either(index), ada, held));

    expect(answers.map(({ body }) => body.status)).toEqual(Array(10).fill('cancelled'));
    expect(await stockOf(either(0), product)).toEqual({ total: 5, available: 5, held: 0, sold: 0 });
  });

  it('loses a hold that runs out, which is then on sale again', async () => {
    const product = await createProduct(either(0), { stock: 1, holdSeconds: 1 });
    const held = await hold(either(0), ada, product);
    await until(
      async () => (await either(1).get(`/v1/orders/${held.id}`, ada)).body.status === 'expired',
    );

    expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(held.expiresAt));
    expect(outcome(await withdraw(either(0), ada, held))).toBe('409 order_expired');
    await hold(either(0), bob, product);
  });
});
