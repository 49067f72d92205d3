import {
  createProduct,
  createShoppers,
  type Instance,
  startInstance,
  stopAll,
  until,
  useFleet,
} from '../support/index.js';
import {
  amend,
  auditDifferences,
  between,
  countOutcomes,
  hold,
  holdLocks,
  lockStock,
  order,
  orderInFlight,
  outcome,
  readFeed,
  type Shopper,
  stockOf,
  untilLockWaits,
} from './support.js';

const fleet = useFleet({ links: true });

/** The last statement of a batch of orders before its COMMIT. */
const LAST_STATEMENT = 'INSERT INTO order_change_batches';

let ada: Shopper;
let bob: Shopper;
beforeEach(async () => void ([ada, bob] = await createShoppers(fleet.b.api, 2)));
afterEach(async () => expect(await auditDifferences(fleet.b.api)).toEqual([]));

const storedIds = async ({ id }) =>
  (await fleet.mysql.query('SELECT id FROM orders WHERE product_id = ?', [id])).map((row) =>
    String(row.id),
  );

async function healMysqlLink() {
  fleet.a.mysqlLink.heal();
  await until(async () => (await fleet.a.api.admin.get('/v1/admin/audit')).status === 200);
}

describe('a retry with the same key', () => {
  /** Starts an order for the last unit on `a`, and stops it just short of its COMMIT. */
  async function orderUpToCommit() {
    const product = await createProduct(fleet.b.api, { stock: 1 });
    const stopped = fleet.a.mysqlLink.holdReplyTo(LAST_STATEMENT);
    const first = order(fleet.a.api, ada, product, { key: 'k' });
    const retry = () => order(fleet.b.api, ada, product, { key: 'k' });
    return { product, first, retry, goOn: await stopped };
  }

  it('finds an order whose COMMIT was carried out but never answered', async () => {
    const { product, first, retry, goOn } = await orderUpToCommit();
    fleet.a.mysqlLink.dropReplies();
    goOn();
    await until(async () => (await storedIds(product)).length > 0);
    // The order can be seen before MySQL has answered, and healing would let that answer through.
    fleet.a.mysqlLink.cut();
    expect(outcome(await first)).toBe('503 unavailable');
    await healMysqlLink();

    const { body, headers } = await retry();
    expect(headers['idempotent-replayed']).toBe('true');
    expect(await storedIds(product)).toEqual([body.id]);
    expect(await hold(fleet.a.api, ada, product, { key: 'k' })).toEqual(body);
  });

  it('places an order whose connection was lost before its COMMIT', async () => {
    const { product, first, retry } = await orderUpToCommit();
    fleet.a.mysqlLink.cut();
    expect(outcome(await first)).toBe('503 unavailable');

    const { body, headers } = await retry();
    expect(headers['idempotent-replayed']).toBeUndefined();
    expect(await storedIds(product)).toEqual([body.id]);
    await healMysqlLink();
  });

  it('waits for a first attempt that is still taking the last unit', async () => {
    const { first, retry, goOn } = await orderUpToCommit();
    const second = retry();
    await untilLockWaits(fleet.mysql, 1);
    goOn();

    expect(outcome(await second)).toBe('201');
    expect((await second).body).toEqual((await first).body);
  });

  it('waits for a first attempt that is still being committed as the sale closes', async () => {
    const product = await createProduct(fleet.b.api, { stock: 1, saleWindow: between(-9, 0) });
    const firstAttempt = await orderInFlight(fleet.mysql, ada, product, 'k');
    const retry = order(fleet.b.api, ada, product, { key: 'k' });
    await untilLockWaits(fleet.mysql, 1).finally(() => firstAttempt.release());

    expect(outcome(await retry)).toBe('201');
  });

  it('is never overtaken by a first attempt whose caller has given up', async () => {
    const { a, mysql } = fleet;
    const product = await createProduct(a.api);
    const lock = await lockStock(mysql, product);
    const hangUp = new AbortController();
    const first = order(a.api, ada, product, { signal: hangUp.signal });
    await untilLockWaits(mysql, 1);
    hangUp.abort();
    await expect(first).rejects.toThrow('aborted');
    // By the time that it has answered this, the instance has seen the other connection close.
    await stockOf(a.api, product);
    await lock.release();

    const next = await hold(a.api, bob, product);
    expect(await storedIds(product)).toEqual([next.id]);
  });
});

it('retries a deadlock unseen, and moves stock and points once', async () => {
  const { a, mysql } = fleet;
  const product = await createProduct(a.api);
  const held = await hold(a.api, ada, product);
  // InnoDB sacrifices the transaction that has written less.
  const ballast = Array.from({ length: 100 }, (_, n) => [Number(held.id) + n, 0]);
  const rival = await holdLocks(mysql, 'INSERT INTO order_points VALUES ?', [ballast]);
  const confirmation = amend(a.api, held, 'confirm');
  await untilLockWaits(mysql, 1);
  await rival.release(`SELECT * FROM stock WHERE product_id = ${product.id} FOR UPDATE; ROLLBACK`);

  expect(outcome(await confirmation)).toBe('200');
  expect((await stockOf(a.api, product)).sold).toBe(1);
  expect((await a.api.get('/v1/me/points', ada)).body.balance).toBe(49);
});

it('undoes a change, and its place in the feed, when a hook fails', async () => {
  const { a, mysql } = fleet;
  const held = await hold(a.api, ada, await createProduct(a.api));
  const { cursor } = await readFeed(a.api);
  await mysql.query('INSERT INTO order_points VALUES (?, 0)', [held.id]);

  expect(outcome(await amend(a.api, held, 'confirm'))).toBe('500 internal_error');
  expect((await a.api.get(`/v1/orders/${held.id}`, ada)).body).toEqual(held);
  expect((await readFeed(a.api, cursor)).changes).toEqual([]);
});

it('answers 503 to orders behind a lock that is never freed, and goes on selling other products', async () => {
  const { a, mysql } = fleet;
  const [stuck, other] = [await createProduct(a.api), await createProduct(a.api)];
  const lock = await lockStock(mysql, stuck);
  const first = order(a.api, ada, stuck);
  await untilLockWaits(mysql, 1);
  const queued = Promise.all(Array.from({ length: 100 }, () => order(a.api, bob, stuck)));
  await hold(a.api, ada, other);

  const answers = [await first, ...(await queued)];
  await lock.release();
  expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([503]));
  const next = await hold(a.api, ada, stuck);
  expect(await storedIds(stuck)).toEqual([next.id]);
});

it('says unavailable, never sold out or missing, while MySQL is away', async () => {
  const { a } = fleet;
  const product = await createProduct(a.api);
  await hold(a.api, ada, product);
  a.mysqlLink.cut();

  expect(outcome(await order(a.api, ada, product))).toBe('503 unavailable');
  expect((await a.api.get(`/v1/stock?productIds=${product.id}`)).body).toEqual({
    items: [],
    missing: [],
    unavailable: [product.id],
  });
  await healMysqlLink();
});

describe('with the app and MySQL in different time zones, neither UTC', () => {
  let abroad: Instance;
  beforeAll(async () => {
    await fleet.mysql.query("SET GLOBAL time_zone = '-07:00'");
    const env = { TZ: 'Asia/Kathmandu', CENTS_PER_POINT: '0' };
    abroad = await startInstance({ mysql: fleet.mysql, redis: fleet.redis, env });
  });
  afterAll(() => stopAll(abroad));

  it('gets windows, expiry and createdAt right', async () => {
    const { api } = abroad;
    const before = Date.now();
    const saleWindow = between(-60, 60);
    const product = await createProduct(api, { saleWindow, holdSeconds: 1 });
    const held = await hold(api, ada, product);

    expect(product.saleWindow).toEqual(saleWindow);
    const [stored] = await fleet.mysql.query('SELECT created_at FROM orders WHERE id = ?', [
      held.id,
    ]);
    expect(stored.created_at.toISOString()).toBe(held.createdAt);
    for (const { createdAt } of [product, held]) {
      expect(Date.parse(createdAt)).toBeGreaterThanOrEqual(before);
      expect(Date.parse(createdAt)).toBeLessThanOrEqual(Date.now());
    }
    const shut = [between(60, 120), between(-120, -60)].map(async (window) =>
      outcome(await order(api, ada, await createProduct(api, { saleWindow: window }))),
    );
    expect(await Promise.all(shut)).toEqual(['409 sale_not_open', '409 sale_closed']);
    await until(async () => (await stockOf(api, product)).held === 0);
    expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(held.createdAt) + 1000);
  });

  it('takes back the points that were given, though the rate has changed', async () => {
    const { b } = fleet;
    const product = await createProduct(b.api, { priceCents: 4999 });
    const [earning, plain] = [await hold(b.api, ada, product), await hold(b.api, ada, product)];
    const balance = async () => (await b.api.get('/v1/me/points', ada)).body.balance;
    const refund = { reason: 'Returned', restock: true };

    await amend(b.api, earning, 'confirm');
    await amend(abroad.api, plain, 'confirm');
    expect(await balance()).toBe(49);
    await amend(b.api, plain, 'cancel', refund);
    expect(await balance()).toBe(49);
    await amend(abroad.api, earning, 'cancel', refund);
    expect(await balance()).toBe(0);
  });
});

it.each([
  ['is wiped', () => fleet.redis.call('FLUSHALL')],
  ['goes away', async () => fleet.instances.forEach(({ redisLink }) => redisLink.cut())],
])('sells exactly the stock, and expires holds, when Redis %s in mid-sale', async (_, fail) => {
  const { a, instances, mysql } = fleet;
  const product = await createProduct(a.api, { stock: 30 });
  const wave = () =>
    Promise.all(Array.from({ length: 20 }, (_, n) => order(instances[n % 2]!.api, ada, product)));
  const before = await wave();
  await fail();

  expect(countOutcomes([...before, ...(await wave())])).toEqual({ '201': 30, '409 sold_out': 10 });
  await mysql.query('UPDATE orders SET expires_at = NOW(3) WHERE product_id = ?', [product.id]);
  await until(async () => (await stockOf(a.api, product)).available === 30);
  for (const { redisLink } of instances) redisLink.heal();
});

it('finishes an order that waits on a row lock at SIGTERM, and then exits by itself', async () => {
  const { a, b, mysql } = fleet;
  const product = await createProduct(b.api);
  const lock = await lockStock(mysql, product);
  const answer = order(a.api, ada, product);
  await untilLockWaits(mysql, 1);
  const exited = a.terminate();
  await until(() => a.api.get('/health/ready').then(({ status }) => status !== 200, Boolean));
  await lock.release();

  expect(outcome(await answer)).toBe('201');
  expect(await storedIds(product)).toEqual([(await answer).body.id]);
  expect(await exited).toBe(0);
});
