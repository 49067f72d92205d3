import { Redis } from 'ioredis';
import {
  auditDifferences,
  bodyOf,
  countOutcomes,
  createFamily,
  holdLocks,
  numbers,
  outcome,
  rowsReadBy,
  untilLockWaits,
} from '../orders/support.js';
import { createProduct, createShoppers, mapConcurrent, until, useFleet } from '../support/index.js';
import {
  draw,
  entryOf,
  inDrawOrder,
  join,
  joinAll,
  leave,
  lineRules,
  openNow,
  progressOf,
  restock,
  standingsOf,
  untilProgress,
} from './support.js';

const fleet = useFleet({ links: true });

let api;
beforeAll(() => void (api = fleet.b.api));
afterEach(async () => expect(await auditDifferences(api)).toEqual([]));

/** No reservation is stored until `release()`. */
const stopDrains = () => holdLocks(fleet.mysql, 'SELECT * FROM reservation_gate FOR UPDATE');

const placesOf = ({ id }) =>
  fleet.mysql.query(
    'SELECT place, user_id, state FROM line_places WHERE product_id = ? ORDER BY place',
    [id],
  );

async function expectAllInDraw(product, shoppers) {
  const { seed } = await untilProgress(api, product, { state: 'serving' });
  const standings = await standingsOf(api, inDrawOrder(seed, shoppers), product);
  expect(standings.map(({ place }) => place)).toEqual(shoppers.map((_, index) => index + 1));
}

/** Gives the line `count` new users as entrants, and returns them. */
async function seedEntrants({ id }, count, wish = null) {
  const [{ last }] = await fleet.mysql.query('SELECT MAX(id) AS last FROM users');
  await fleet.mysql.query(
    `INSERT INTO users (id, nickname) SELECT ? + n, 'Entrant' FROM ${numbers(count)} AS numbers;
     INSERT INTO reservations (product_id, user_id, wish, created_at)
     SELECT ?, id, ?, UTC_TIMESTAMP(3) FROM users WHERE id > ?`,
    [Number(last), id, wish, Number(last)],
  );
  return Array.from({ length: count }, (_, index) => ({ id: Number(last) + index + 1 }));
}

describe('the draw waits, says why, and leaves nobody out', () => {
  it('while reservations are still in Redis', async () => {
    const [product, shoppers] = [
      await createProduct(api, lineRules()),
      await createShoppers(api, 30),
    ];
    const gate = await stopDrains();
    await joinAll(api, shoppers, product);
    await openNow(api, product);
    const waiting = await untilProgress(api, product, {
      waitingFor: 'pending_reservations',
    }).finally(() => gate.release());

    expect(waiting).toMatchObject({ state: 'drawing', seed: null });
    await expectAllInDraw(product, shoppers);
  });

  it('while Redis is down, even those who repeat their request after the opening', async () => {
    const [product, shoppers] = [
      await createProduct(api, lineRules()),
      await createShoppers(api, 30),
    ];
    await joinAll(api, shoppers.slice(0, 1), product);
    await untilProgress(api, product, { size: 1 });
    const gate = await stopDrains();
    await joinAll(api, shoppers.slice(1), product);
    for (const { redisLink } of fleet.instances) redisLink.cut();
    await gate.release();
    await openNow(api, product);
    await untilProgress(api, product, { waitingFor: 'redis' });
    await joinAll(api, shoppers, product);
    expect(outcome(await leave(api, shoppers[0], product))).toBe('503 unavailable');

    for (const { redisLink } of fleet.instances) redisLink.heal();
    await expectAllInDraw(product, shoppers);
    await until(async () => (await bodyOf(api.get('/health/ready'))).checks.redis.status === 'up');
  });
});

it('places no latecomer while Redis is down, since it may hold an earlier request', async () => {
  const [product, [ada]] = [await createProduct(api, lineRules()), await createShoppers(api, 1)];
  await draw(api, product);
  for (const { redisLink } of fleet.instances) redisLink.cut();
  try {
    expect(outcome(await join(api, ada, product))).toBe('201');
    await until(async () =>
      /line_stalled_seconds [1-9]/.test((await api.admin.get('/metrics')).body),
    );
    expect(await placesOf(product)).toEqual([]);
  } finally {
    for (const { redisLink } of fleet.instances) redisLink.heal();
  }
  await untilProgress(api, product, { served: 1 });
});

describe('a withdrawn reservation does not come back', () => {
  let redis, product, ada;
  beforeAll(() => void (redis = new Redis(fleet.redis.url)));
  afterAll(() => redis.disconnect());
  beforeEach(async () => {
    [product, [ada]] = [await createProduct(api, lineRules()), await createShoppers(api, 1)];
  });
  const stream = async () => (await redis.keys('*buffer:reservations:*:entries'))[0];
  const untilDrained = () => until(async () => (await redis.xlen(await stream())) === 0);

  it('when its drain is repeated, while a new one stays', async () => {
    const gate = await stopDrains();
    await until(async () => (await join(api, ada, product)).status === 202);
    const [[, fields]] = await redis.xrangeBuffer(await stream(), '-', '+');
    await gate.release();
    const drainAgain = async () => redis.xadd(await stream(), '*', ...fields).then(untilDrained);
    await bodyOf(leave(api, ada, product));
    await drainAgain();
    expect(outcome(await entryOf(api, ada, product))).toBe('404 not_found');

    await bodyOf(join(api, ada, product));
    await drainAgain();
    expect((await entryOf(api, ada, product)).body.status).toBe('confirmed');
  });

  it('when the withdrawal commits in the middle of a drain', async () => {
    await bodyOf(join(api, ada, product));
    await untilProgress(api, product, { size: 1 });
    const withdrawal = await holdLocks(
      fleet.mysql,
      `DELETE FROM reservations WHERE product_id = ? AND user_id = ?;
       INSERT INTO reservation_withdrawals VALUES (?, ?, UTC_TIMESTAMP(3) + INTERVAL 1 HOUR, UTC_TIMESTAMP(3))`,
      [product.id, ada.id, product.id, ada.id],
    );
    await bodyOf(join(api, ada, product));
    await untilLockWaits(fleet.mysql, 1);
    await withdrawal.release();
    await untilDrained();
    expect(
      await fleet.mysql.query('SELECT 1 FROM reservations WHERE product_id = ?', [product.id]),
    ).toEqual([]);
  });

  it('when withdrawals race with the draw and the turns', async () => {
    const shoppers = await createShoppers(api, 300);
    await joinAll(api, shoppers, product);
    await seedEntrants(product, 15_000).then(() => openNow(api, product));
    await until(
      async () =>
        (
          await fleet.mysql.query(
            "SELECT 1 FROM sale_lines WHERE product_id = ? AND phase <> 'gathering'",
            [product.id],
          )
        ).length > 0,
    );
    const restocking = restock(api, product, 3_000);
    const answers = await mapConcurrent(shoppers, 3, (shopper, n) =>
      leave(fleet.instances[n % 2].api, shopper, product),
    );
    await restocking;

    expect(countOutcomes(answers)).toEqual({ '204': 300 });
    await untilProgress(api, product, { state: 'serving', size: 15_000 });
    await until(
      async () =>
        (await bodyOf(api.admin.get(`/v1/admin/products/${product.id}/line`))).offered === 3_100,
    );
    const left = new Set(shoppers.map(({ id }) => id));
    const holders = await fleet.mysql.query(
      "SELECT user_id FROM orders WHERE product_id = ? AND status = 'held'",
      [product.id],
    );
    const stayed = (await placesOf(product)).filter(({ user_id }) => !left.has(Number(user_id)));
    expect(holders.map(({ user_id }) => user_id).sort()).toEqual(
      stayed
        .slice(0, 3_100)
        .map(({ user_id }) => user_id)
        .sort(),
    );
  }, 120_000);
});

it('serves the few behind 50,000 who wait for a size that is sold out, without reading those', async () => {
  const [shoe, small, large] = await createFamily(api, lineRules(), { stock: 0 }, { stock: 0 });
  const late = await createShoppers(api, 3);
  await seedEntrants(shoe, 50_000, `${small.id}x1`);
  await draw(api, shoe);
  await joinAll(api, late, shoe, [[large]]);
  await untilProgress(api, shoe, { size: 50_003 });

  const rowsRead = await rowsReadBy(fleet.mysql, async () => {
    await restock(api, large, 5);
    await untilProgress(api, shoe, { served: 3, reached: 50_003 });
  });
  expect(rowsRead).toBeLessThan(10_000);
}, 120_000);

it('has one draw and no turn twice, though its instance is killed halfway and Redis is wiped', async () => {
  const { a, b, mysql, redis } = fleet;
  const product = await createProduct(api, lineRules({ stock: 1_200 }));
  const entrants = await seedEntrants(product, 12_000);
  await progressOf(api, product);
  // The draw stops at this place, which is in its second statement.
  const gate = await holdLocks(
    mysql,
    "INSERT INTO line_places (product_id, place, reservation_id, user_id, wish) VALUES (?, 7000, 0, 0, '')",
    [product.id],
  );
  b.redisLink.cut();
  await openNow(a.api, product);
  await until(async () => (await placesOf(product)).length > 0);
  const early = await placesOf(product);
  await redis.call('FLUSHALL');
  b.redisLink.heal();
  await untilLockWaits(mysql, 2);
  await a.kill();
  await gate.release('ROLLBACK');

  const { seed } = await untilProgress(api, product, { served: 1_200 }, { timeout: 60_000 });
  const places = await placesOf(product);
  expect(early).toHaveLength(5_000);
  expect(places.map(({ place, user_id, state }) => [place, Number(user_id), state].join())).toEqual(
    inDrawOrder(seed, entrants).map(({ id }, at) =>
      [at + 1, id, at < 1_200 ? 'served' : 'waiting'].join(),
    ),
  );
  expect(await mysql.query('SELECT 1 FROM orders WHERE product_id = ?', [product.id])).toHaveLength(
    1_200,
  );
}, 120_000);
