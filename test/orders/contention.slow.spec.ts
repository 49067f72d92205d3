import {
  createProduct,
  createShoppers,
  mapConcurrent,
  startInstance,
  until,
  useFleet,
} from '../support/index.js';
import {
  amend,
  auditDifferences,
  basket,
  bodyOf,
  countOutcomes,
  createFamily,
  grantCoupon,
  grantPoints,
  hold,
  holdLocks,
  lockStock,
  order,
  outcome,
  recordStatements,
  stockOf,
  times,
  untilLockWaits,
} from './support.js';

const fleet = useFleet();
const either = (index) => fleet.instances[index % 2].api;

let api, shoppers, ada, bob;
beforeAll(async () => {
  api = fleet.a.api;
  shoppers = await createShoppers(api, 5_000);
  [ada, bob] = shoppers;
});
afterEach(async () => expect(await auditDifferences(api)).toEqual([]));

const createProducts = (count) =>
  mapConcurrent(Array(count).keys(), 5, () => createProduct(api, { stock: 1_000 }));

it('sells 5,000 buyers with overlapping baskets exactly the 2,000 seats that three tiers share', async () => {
  const tiers = [300, 900, 1_500].map((stock, tier) => ({
    stock,
    priceCents: 9_000 - tier * 2_500,
  }));
  const [concert, ...seats] = await createFamily(
    api,
    { capacity: 2_000, perUserLimit: 4 },
    ...tiers,
  );
  const poster = await createProduct(api, { stock: 5_000, priceCents: 700 });
  const basketOf = (n) => {
    const lines = [
      [seats[n % 3], 1 + (n % 2)],
      ...(n % 5 < 3 ? [[seats[(n >> 2) % 3], 1]] : []),
      ...(n % 7 < 2 ? [[poster, 1]] : []),
    ];
    return n % 4 < 2 ? lines : lines.reverse();
  };
  const answers = await mapConcurrent(shoppers, 128, async (shopper, n) => {
    const answer = await basket(either(n), shopper, basketOf(n));
    if (answer.status === 201 && n % 3 > 0)
      await bodyOf(amend(either(n + 1), answer.body, 'confirm'));
    return answer;
  });

  expect(Object.keys(countOutcomes(answers)).sort()).toEqual(['201', '409 sold_out']);
  const winners = [...answers.keys()].filter((n) => answers[n].status === 201);
  const asked = winners.flatMap(basketOf);
  for (const product of [...seats, poster]) {
    const { held, sold } = await stockOf(api, product);
    expect(held + sold).toBe(
      asked.reduce((sum, [one, units]) => sum + (one === product ? units : 0), 0),
    );
  }
  const { held, sold } = await stockOf(api, concert);
  expect(held + sold).toBe(2_000);
  const stored = await fleet.mysql.query('SELECT id, user_id, total_cents FROM orders');
  const priceOf = (n) =>
    basketOf(n).reduce((sum, [{ priceCents }, units]) => sum + priceCents * units, 0);
  expect(stored.map((row) => Object.values(row).join()).sort()).toEqual(
    winners.map((n) => [answers[n].body.id, shoppers[n].id, priceOf(n)].join()).sort(),
  );
}, 180_000);

it('places baskets (A, B) and (B, A) on two instances, beside single orders, with no deadlock', async () => {
  const [a, b] = await createProducts(2);
  const baskets = [[[a], [b]], [[b], [a]], [[a]], [[b]], [[b], [a], [b]]];
  const answers = await mapConcurrent(shoppers.slice(0, 1_000), 100, (shopper, n) =>
    basket(either(n), shopper, baskets[n % 5]),
  );

  expect(countOutcomes(answers)).toEqual({ '201': 1_000 });
  expect([(await stockOf(api, a)).held, (await stockOf(api, b)).held]).toEqual([800, 1_000]);
}, 120_000);

it('places and confirms orders over 100 products with as many statements a commit as for one', async () => {
  const products = await createProducts(100);
  const isWork = (sql) =>
    /\b(stock|orders|order_\w+|point_\w+|product_sales)\b/.test(sql) &&
    !/orders_due|^SELECT orders\.\*/.test(sql);
  const statements = await recordStatements(fleet.mysql, async (soFar) => {
    const held = await times(500, (n) => hold(api, shoppers[n], products[n % 100]));
    await times(500, (n) => bodyOf(amend(api, held[n], 'confirm', { paymentRef: `pay_${n}` })));
    return (await soFar()).filter(isWork);
  });
  const count = (start) => statements.filter((sql) => sql.startsWith(start)).length;
  const commits = count('INSERT INTO order_change_batches');
  expect(count('UPDATE stock')).toBe(commits);
  expect(count('INSERT INTO product_sales')).toBe(count('UPDATE orders'));
  // A commit for each product and kind of work would make 200.
  expect(commits).toBeLessThan(200);
  expect(statements.length).toBeLessThan(commits * 12);
}, 120_000);

describe('a row that is locked from outside', () => {
  const lockRow = (table, column, id) =>
    holdLocks(fleet.mysql, 'SELECT * FROM ?? WHERE ?? = ? FOR UPDATE', [table, column, id]);

  it.each(['stock', 'product', 'parent', 'coupon', 'points'])(
    'delays only the orders that need that %s row',
    async (kind) => {
      const [[free], [parent, variant]] = [
        await createProducts(1),
        await createFamily(api, {}, {}),
      ];
      const couponId = (await grantCoupon(api, ada, 5)).id;
      await grantPoints(api, ada, 5);
      const lock = await lockRow(
        ...{
          stock: ['stock', 'product_id', variant.id],
          product: ['products', 'id', variant.id],
          parent: ['stock', 'product_id', parent.id],
          coupon: ['coupons', 'id', couponId],
          points: ['point_balances', 'user_id', ada.id],
        }[kind],
      );
      const delayed = basket(api, ada, [[free], [variant]], { couponId, points: 5 });
      await times(20, () => hold(api, bob, free));
      await untilLockWaits(fleet.mysql, 1);
      await times(4, (n) => hold(either(n), ada, free));

      expect((await stockOf(api, variant)).held).toBe(0);
      await lock.release();
      expect(outcome(await delayed)).toBe('201');
    },
  );

  it.each(['orders', 'point_balances'])(
    'in %s delays only the payments that need it',
    async (table) => {
      const [product] = await createProducts(1);
      await grantPoints(api, ada, 1);
      const [own, ...others] = await times(20, (n) => hold(api, shoppers[n], product));
      const lock = await (table === 'orders'
        ? lockRow(table, 'id', own.id)
        : lockRow(table, 'user_id', ada.id));
      const delayed = amend(api, own, 'confirm');
      await Promise.all(others.map((held) => bodyOf(amend(api, held, 'confirm'))));
      await untilLockWaits(fleet.mysql, 1);
      await hold(api, bob, product);

      await lock.release();
      expect(outcome(await delayed)).toBe('200');
    },
  );

  it('leaves connections for other products, though 30 rows are locked', async () => {
    const [free, ...locked] = await createProducts(31);
    const lock = await holdLocks(
      fleet.mysql,
      'SELECT * FROM stock FORCE INDEX (PRIMARY) WHERE product_id IN (?) FOR UPDATE',
      [locked.map(({ id }) => id)],
    );
    const delayed = Promise.all(locked.map((product) => order(api, ada, product)));
    await untilLockWaits(fleet.mysql, 5);
    await bodyOf(amend(api, await hold(api, bob, free), 'confirm'));

    await lock.release();
    expect(countOutcomes(await delayed)).toEqual({ '201': 30 });
  });

  it('stops no other product in a pool of three connections', async () => {
    const { mysql, redis } = fleet;
    const small = await startInstance({ mysql, redis, env: { DATABASE_POOL_SIZE: '3' } });
    const [locked, free] = await createProducts(2);
    await hold(small.api, ada, locked);
    const lock = await lockStock(mysql, locked);
    const delayed = order(small.api, ada, locked);
    try {
      for (let n = 0; n < 5; n++) await hold(small.api, bob, free);
    } finally {
      await lock.release();
    }
    expect(outcome(await delayed.finally(() => small.stop()))).toBe('201');
  });

  it.each(['a basket', 'another size'])(
    'keeps no hold from expiring that shares only %s with 600 that need it',
    async (kind) => {
      const [, ...sizes] = await createFamily(api, {}, { stock: 1_000 }, {});
      const [locked, free] = kind === 'a basket' ? await createProducts(2) : sizes;
      const lines = kind === 'a basket' ? [[locked], [free]] : [[locked]];
      const stuck = await mapConcurrent(Array(600).keys(), 100, () =>
        bodyOf(basket(api, ada, lines)),
      );
      const held = await hold(api, bob, free);
      const lock = await lockStock(fleet.mysql, locked);
      await fleet.mysql.query('UPDATE orders SET expires_at = created_at WHERE id IN (?)', [
        [...stuck, held].map(({ id }) => Number(id)),
      ]);

      await until(
        async () => (await api.get(`/v1/orders/${held.id}`, bob)).body.status === 'expired',
      ).finally(() => lock.release());
      await until(async () => (await stockOf(api, locked)).held === 0);
    },
  );

  it('does not keep an account open, whose hold ends once the row is free', async () => {
    const [[product], [leaver]] = [await createProducts(1), await createShoppers(api, 1)];
    await hold(api, leaver, product);
    const lock = await lockStock(fleet.mysql, product);
    await bodyOf(api.admin.post(`/v1/admin/users/${leaver.id}/disable`));
    await lock.release();
    await until(async () => (await stockOf(api, product)).held === 0);
  });
});

it('answers routes that never touch orders while ALTER TABLE orders waits and 30 products are ordered', async () => {
  const { mysql } = fleet;
  const products = await createProducts(30);
  const waiting = async () =>
    (
      await mysql.query(
        "SELECT 1 FROM information_schema.PROCESSLIST WHERE STATE LIKE '%metadata lock%'",
      )
    ).length;
  const reader = await holdLocks(mysql, 'SELECT * FROM orders LIMIT 1');
  const alter = holdLocks(mysql, "ALTER TABLE orders COMMENT 'Altered'");
  await until(async () => (await waiting()) > 0);
  const orders = Promise.all(
    products.flatMap((product) => [order(api, ada, product), api.get('/v1/me/orders', bob)]),
  );
  await until(async () => (await waiting()) > 6);

  const answers = await times(30, (n) =>
    n % 2 ? api.get('/v1/me', bob) : api.get(`/v1/stock?productIds=${products[n].id}`),
  );
  await reader.release();
  await (await alter).release();
  expect(countOutcomes(answers)).toEqual({ '200': 30 });
  expect(answers.flatMap(({ body }) => body.unavailable ?? [])).toEqual([]);
  expect(countOutcomes(await orders)).toEqual({ '200': 30, '201': 30 });
});
