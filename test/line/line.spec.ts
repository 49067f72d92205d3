import { hash } from 'node:crypto';
import {
  amend,
  auditDifferences,
  basket,
  between,
  bodyOf,
  countOutcomes,
  createFamily,
  faultyFields,
  order,
  outcome,
  patchProduct,
  readFeed,
  times,
  withdraw,
} from '../orders/support.js';
import { createProduct, createShoppers, until, useFleet } from '../support/index.js';
import {
  draw,
  entryOf,
  inDrawOrder,
  join,
  joinAll,
  leave,
  lineRules,
  progressOf,
  restock,
  secretSeedOf,
  standingOf,
  standingsOf,
  statesOf,
  untilProgress,
} from './support.js';

const fleet = useFleet({ sharedMysql: true });

let api, other;
beforeAll(() => void ([api, other] = fleet.instances.map((instance) => instance.api)));

/** New shoppers, in the order that the draw will give them. */
const shoppersInOrder = async (product, count) =>
  inDrawOrder(await secretSeedOf(api, fleet.mysql, product), await createShoppers(api, count));
const turnOf = async (shopper, product) => ({
  id: (await standingOf(other, shopper, product)).orderId,
});

// Most of a test is waiting for its line's next step, so the tests run side by side.
it.concurrent(
  'refuses settings under which a line cannot work, and limits a buyer to 1 unless told',
  async () => {
    const faultsOf = async (rules) =>
      faultyFields(
        await api.admin.post('/v1/admin/products', {
          body: { name: 'Oar', priceCents: 1, ...rules },
        }),
      );
    expect(await faultsOf({ allocation: 'line' })).toEqual(['reservationWindow', 'saleWindow']);
    expect(await faultsOf(lineRules({ reservationWindow: between(2_000, 3_000) }))).toEqual([
      'reservationWindow.opensAt',
    ]);
    expect(await faultsOf(lineRules({ perUserLimit: null }))).toEqual(['perUserLimit']);
    expect(await faultsOf({ admitPerMinute: 5 })).toEqual(['admitPerMinute']);

    expect(
      await faultsOf(
        lineRules({ reservationWindow: between(60, 600), saleWindow: between(-9, 600) }),
      ),
    ).toEqual(['reservationWindow.opensAt']);
    const overdue = await createProduct(
      api,
      lineRules({ status: 'draft', saleWindow: between(-9, 600) }),
    );
    expect(faultyFields(await patchProduct(api, overdue, { status: 'live' }))).toEqual([
      'saleWindow.opensAt',
    ]);

    const product = await createProduct(api);
    expect(outcome(await api.get(`/v1/products/${product.id}/line`))).toBe('404 not_found');
    expect((await patchProduct(api, product, lineRules())).body.perUserLimit).toBe(1);
    expect(faultyFields(await patchProduct(api, product, { reservationWindow: null }))).toEqual([
      'reservationWindow',
    ]);
  },
);

it.concurrent(
  'refuses a wish that could never be served, and any order past the line',
  async () => {
    const [shoe, small, hidden] = await createFamily(
      api,
      lineRules({ perUserLimit: 2 }),
      {},
      { status: 'draft' },
    );
    const [[ada], laces] = [await createShoppers(api, 1), await createProduct(api)];
    for (const product of [hidden, laces]) {
      expect(faultyFields(await join(api, ada, shoe, [[small], [product]]))).toEqual([
        'lines.1.productId',
      ]);
    }
    const refusals = [
      await join(api, ada, shoe),
      await join(api, ada, small),
      await join(api, ada, shoe, [[small, 2], [small]]),
    ];
    expect(refusals.map(({ body }) => body.code)).toEqual([
      'variant_required',
      'parent_required',
      'limit_reached',
    ]);

    await draw(api, shoe);
    expect(
      countOutcomes([await order(other, ada, small), await basket(other, ada, [[laces], [small]])]),
    ).toEqual({ '409 line_only': 2 });
  },
);

it.concurrent(
  'draws places that anyone can check, whoever joined first, repeated or hammered',
  async () => {
    const product = await createProduct(api, lineRules({ stock: 20 }));
    const shoppers = await createShoppers(api, 123);
    const [eager, ordinary, late] = [
      shoppers.slice(0, 20),
      shoppers.slice(20, 120),
      shoppers.slice(120),
    ];
    const before = await progressOf(other, product);
    expect(before).toMatchObject({ state: 'gathering', seed: null, size: 0 });
    for (const via of [api, other, api]) await joinAll(via, eager, product);
    await joinAll(other, ordinary, product);
    expect(await standingOf(api, eager[0], product)).toEqual({
      state: 'entered',
      place: null,
      orderId: null,
    });

    const { seed } = await draw(api, product);
    for (const shopper of late.toReversed()) await bodyOf(join(api, shopper, product));
    await Promise.all(
      eager.flatMap((shopper) => [order(api, shopper, product), join(other, shopper, product)]),
    );
    await untilProgress(other, product, { size: 123, served: 20, reached: 20 });

    expect(hash('sha256', seed)).toBe(before.seedHash);
    const expected = [...inDrawOrder(seed, [...eager, ...ordinary]), ...late.toReversed()];
    expect(
      (await standingsOf(other, expected, product)).map(({ state, place }) => `${place} ${state}`),
    ).toEqual(expected.map((_, index) => `${index + 1} ${index < 20 ? 'offered' : 'waiting'}`));
    const [header, ...rows] = (
      await api.admin.get(`/v1/admin/products/${product.id}/reservations.csv`)
    ).body
      .trim()
      .split('\r\n')
      .map((row) => row.split(','));
    const exported = rows
      .map((row) => ['place', 'userId', 'drawn', 'state'].map((name) => row[header.indexOf(name)]))
      .sort(([a], [b]) => a - b);
    expect(exported).toEqual(
      expected.map(({ id }, at) => [
        `${at + 1}`,
        `${id}`,
        `${at < 120}`,
        at < 20 ? 'offered' : 'waiting',
      ]),
    );
  },
);

it.concurrent(
  'gives lapsed, refunded and restocked units to the next in line, until the sale closes',
  async () => {
    const product = await createProduct(api, lineRules({ stock: 3 }));
    const shoppers = await shoppersInOrder(product, 8);
    await joinAll(api, shoppers, product);
    await draw(api, product);
    await untilProgress(api, product, { served: 3 });
    const [paid, expired, declined] = await times(3, (n) => turnOf(shoppers[n], product));
    const placed = (await readFeed(api)).changes.filter(
      (change) => change.order.productId === product.id,
    );
    expect(placed.map(({ type, order }) => [type, order.id])).toEqual(
      [paid, expired, declined].map(({ id }) => ['placed', id]),
    );

    await bodyOf(amend(api, paid, 'confirm'));
    await fleet.mysql.query('UPDATE orders SET expires_at = created_at WHERE id = ?', [expired.id]);
    await bodyOf(withdraw(api, shoppers[2], declined));
    await bodyOf(amend(api, paid, 'cancel', { reason: 'Returned', restock: true }));
    await restock(api, product, 1);
    await untilProgress(api, product, { served: 7 });
    expect(await statesOf(other, shoppers, product)).toEqual([
      'bought',
      'lapsed',
      'lapsed',
      ...Array(4).fill('offered'),
      'waiting',
    ]);
    expect(await bodyOf(api.admin.get(`/v1/admin/products/${product.id}/line`))).toMatchObject({
      size: 8,
      offered: 4,
      bought: 1,
      lapsed: 2,
    });

    await bodyOf(patchProduct(api, product, { saleWindow: between(-60, 0) }));
    expect(await standingOf(other, shoppers[7], product)).toEqual({
      state: 'missed',
      place: 8,
      orderId: null,
    });
    expect((await progressOf(other, product)).state).toBe('closed');
    expect(outcome(await join(api, shoppers[0], product))).toBe('409 reservation_closed');
  },
);

it.concurrent('serves those behind a wish that does not fit, which keeps its place', async () => {
  const [shoe, small, large] = await createFamily(
    api,
    lineRules({ perUserLimit: 4, capacity: 6 }),
    { stock: 2 },
    { stock: 0 },
  );
  const shoppers = await shoppersInOrder(shoe, 5);
  const wishes = [[[small, 4]], [[large]], [[small]], [[small]], [[small]]];
  await Promise.all(shoppers.map((shopper, n) => bodyOf(join(api, shopper, shoe, wishes[n]))));
  await bodyOf(join(api, shoppers[0], shoe, [[small]]));
  await draw(api, shoe);
  expect((await entryOf(other, shoppers[0], shoe)).body.lines).toEqual([
    { productId: small.id, quantity: 4 },
  ]);
  await untilProgress(api, shoe, { served: 2 });
  expect(await statesOf(other, shoppers, shoe)).toEqual([
    'waiting',
    'waiting',
    'offered',
    'offered',
    'waiting',
  ]);

  await restock(api, small, 5);
  await untilProgress(api, shoe, { served: 3 });
  expect(await statesOf(other, shoppers, shoe)).toEqual([
    'offered',
    'waiting',
    'offered',
    'offered',
    'waiting',
  ]);
});

it.concurrent('gives no second chance to one who withdraws and joins again', async () => {
  const product = await createProduct(api, lineRules({ stock: 1 }));
  const shoppers = await shoppersInOrder(product, 5);
  const [first, second, third, gone] = shoppers;
  expect(outcome(await leave(api, first, product))).toBe('404 not_found');
  await joinAll(api, shoppers, product);
  await Promise.all([
    bodyOf(leave(other, first, product)),
    bodyOf(api.admin.delete(`/v1/admin/products/${product.id}/reservations/${gone.id}`)),
  ]);
  await bodyOf(join(api, first, product));
  await draw(api, product);
  await untilProgress(api, product, { served: 1, size: 4 });
  const turn = await turnOf(first, product);
  expect(outcome(await entryOf(api, gone, product))).toBe('404 not_found');

  for (const shopper of [second, second, first]) await bodyOf(leave(api, shopper, product));
  expect(outcome(await entryOf(other, second, product))).toBe('404 not_found');
  await bodyOf(join(api, second, product));
  await untilProgress(api, product, { served: 2, size: 3 });
  expect((await api.get(`/v1/orders/${turn.id}`, first)).body.status).toBe('cancelled');
  expect(await standingsOf(other, [second, third], product)).toMatchObject([
    { state: 'waiting', place: 5 },
    { state: 'offered', place: 3 },
  ]);

  await amend(api, await turnOf(third, product), 'extend');
  expect(outcome(await leave(api, third, product))).toBe('409 payment_in_progress');
  expect((await standingOf(other, third, product)).state).toBe('offered');
});

it.concurrent(
  'passes over closed accounts, and has no second draw nor any turn while paused or a race',
  async () => {
    const [product, witness] = await times(2, () => createProduct(api, lineRules({ stock: 0 })));
    const shoppers = await shoppersInOrder(product, 4);
    await Promise.all([product, witness].map((one) => joinAll(api, shoppers, one)));
    await Promise.all(
      ['disable', 'erase'].map((action, n) =>
        api.admin.post(`/v1/admin/users/${shoppers[n].id}/${action}`),
      ),
    );
    const [{ seed }] = await Promise.all([product, witness].map((one) => draw(api, one)));

    await patchProduct(api, product, { status: 'paused' });
    await restock(api, product, 1);
    // By the time that the other line has been served twice, this one would have been.
    for (const served of [1, 2]) {
      await restock(api, witness, 1);
      await untilProgress(api, witness, { served });
    }
    expect(await progressOf(api, product)).toMatchObject({ served: 0, waitingFor: 'resume' });
    await patchProduct(api, product, { allocation: 'race' });
    expect(await progressOf(api, product)).toMatchObject({ state: 'closed', seed });
    await patchProduct(api, product, { ...lineRules(), status: 'live' });
    expect(await progressOf(api, product)).toMatchObject({
      state: 'serving',
      waitingFor: 'opening',
      seed,
    });

    await draw(api, product);
    await untilProgress(api, product, { served: 1, reached: 3 });
    const { body } = await api.admin.get(`/v1/admin/products/${product.id}/reservations.csv`);
    expect(body.match(/\d,true,\w+/g).sort()).toEqual([
      '1,true,missed',
      '2,true,missed',
      '3,true,offered',
      '4,true,waiting',
    ]);
  },
);

it.concurrent('keeps its draw for later if nobody was in it, under a new seed', async () => {
  const product = await createProduct(api, lineRules());
  const spent = await draw(api, product);
  await bodyOf(patchProduct(api, product, lineRules()));
  const shoppers = await createShoppers(api, 10);
  await joinAll(api, shoppers, product);
  const { seedHash } = await untilProgress(api, product, { state: 'gathering', seed: null });

  const { seed } = await draw(api, product);
  expect([seed === spent.seed, hash('sha256', seed)]).toEqual([false, seedHash]);
  const places = await standingsOf(other, inDrawOrder(seed, shoppers), product);
  expect(places.map(({ place }) => place)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
});

it.concurrent(
  'draws all who have joined when a race becomes a line again, and keeps a wish above a lowered limit',
  async () => {
    const product = await createProduct(api, lineRules({ perUserLimit: 2 }));
    const shoppers = await shoppersInOrder(product, 3);
    await bodyOf(patchProduct(api, product, { allocation: 'race', saleWindow: between(-5, 600) }));
    // As if the line had been scheduled for that opening before it became a race.
    await fleet.mysql.query(
      'UPDATE sale_lines JOIN products ON id = product_id SET opens_at = sale_opens_at, cutoff_at = sale_opens_at WHERE id = ?',
      [product.id],
    );
    for (const n of [2, 1, 0])
      await bodyOf(join(api, shoppers[n], product, [[product, n === 0 ? 2 : 1]]));
    await bodyOf(patchProduct(api, product, { allocation: 'line', perUserLimit: 1 }));

    await untilProgress(api, product, { served: 2 });
    expect(await standingOf(other, shoppers[0], product)).toMatchObject({
      state: 'waiting',
      place: 1,
    });
  },
);

it.concurrent('spreads turns out under admitPerMinute', async () => {
  const product = await createProduct(api, lineRules({ admitPerMinute: 122 }));
  await joinAll(api, await createShoppers(api, 30), product);
  await draw(api, product);
  await until(async () => (await progressOf(api, product)).served >= 5);

  const turns = await fleet.mysql.query(
    'SELECT created_at FROM orders WHERE product_id = ? ORDER BY id',
    [product.id],
  );
  // One turn each 500 ms, of which a second's worth may be caught up at once.
  const seconds = (turns.at(-1).created_at - turns[0].created_at) / 1000;
  expect(turns.length).toBeLessThanOrEqual(4 + 2 * seconds);
});

it.concurrent(
  'withdraws a reservation that is for no line, even one that is still pending',
  async () => {
    const product = await createProduct(api, {
      reservationWindow: between(-9, 600),
      requiresReservation: true,
    });
    const [ada] = await createShoppers(api, 1);
    await bodyOf(join(api, ada, product));
    await bodyOf(leave(other, ada, product));
    expect(outcome(await order(api, ada, product))).toBe('409 reservation_required');

    await bodyOf(join(api, ada, product));
    await until(async () => (await entryOf(other, ada, product)).body.status === 'confirmed');
    expect((await entryOf(other, ada, product)).body).toEqual({
      productId: product.id,
      status: 'confirmed',
    });
  },
);

it('leaves books that add up', async () => expect(await auditDifferences(api)).toEqual([]));
