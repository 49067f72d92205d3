import { createShoppers, mapConcurrent, until, useFleet } from '../support/index.js';
import {
  bufferStatus,
  createReservable,
  reserve,
  reservedBy,
  sortedIds,
  statusOf,
} from './shop.js';

const STREAM = 'breakwater:buffer:reservations:{18}:entries';
const LOCK = 'breakwater:lock:buffer%3Areservations';
const INSERT = 'INSERT INTO reservations';

const fleet = useFleet({ sharedMysql: true, links: true });
let shoppers;
let products;

const depth = () => fleet.redis.call('XLEN', STREAM);

beforeAll(async () => {
  shoppers = await createShoppers(fleet.a.api, 20);
  products = await mapConcurrent(Array(7), 7, () => createReservable(fleet.a));
});

/** Makes reservations on `a` while `b` is cut off from Redis, so that `a` must drain them. */
async function reserveOnA(product, trap) {
  fleet.b.redisLink.cut();
  await until(async () => (await bufferStatus(fleet.a)) === 'up');
  await fleet.redis.call('SET', LOCK, 'held until the trap is set');
  const answers = await Promise.all(shoppers.map((shopper) => reserve(fleet.a, product, shopper)));
  expect(answers.map(({ status }) => status)).toEqual(shoppers.map(() => 202));
  await Promise.all([trap(product), fleet.redis.call('DEL', LOCK)]);
}

async function expectTakeOver(product) {
  fleet.b.redisLink.heal();
  await until(async () => (await depth()) === 0, { timeout: 30_000 });
  expect(await reservedBy(fleet.mysql, product)).toEqual(sortedIds(shoppers));
  expect(await fleet.redis.call('KEYS', '*:pending:*')).toEqual([]);
  expect((await fleet.b.api.admin.get('/v1/admin/dead-letters')).body.items).toEqual([]);
}

async function afterCommitting(product) {
  const release = await fleet.a.mysqlLink.holdReplyTo(INSERT);
  fleet.a.redisLink.stall();
  release();
  await until(async () => (await reservedBy(fleet.mysql, product)).length > 0);
  expect(await depth()).toBe(shoppers.length);
}

it('answers 201 while Redis is unavailable, and 503 for a status that only Redis could give', async () => {
  const [product, { b }] = [products.pop(), fleet];
  b.redisLink.cut();
  expect(await reserve(b, product, shoppers[0])).toMatchObject({
    status: 201,
    body: { status: 'confirmed' },
  });
  expect(await statusOf(b, product, shoppers[0])).toBe('confirmed');
  expect(await statusOf(b, product, shoppers[1])).toBe(503);
});

it.each([
  ['after reading', () => fleet.a.redisLink.holdReplyTo('xrange')],
  ['before committing', () => fleet.a.mysqlLink.holdReplyTo(INSERT)],
  ['after committing', afterCommitting],
  // The appends are over, so the only command that names pending markers is the removal.
  ['while removing', () => fleet.a.redisLink.holdReplyTo(':pending:')],
])('stores each row once when the drainer is killed %s', async (_, trap) => {
  const product = products.pop();
  await reserveOnA(product, trap);
  await fleet.a.kill();
  for (const link of [fleet.a.redisLink, fleet.a.mysqlLink]) {
    link.cut();
    link.heal();
  }
  await Promise.all([expectTakeOver(product), fleet.a.start()]);
});

it('takes over from a drainer that froze inside its transaction, which then does no harm', async () => {
  const product = products.pop();
  await reserveOnA(product, () => fleet.a.mysqlLink.holdReplyTo(INSERT));
  await fleet.a.freeze();
  fleet.a.mysqlLink.heal();
  await expectTakeOver(product);

  fleet.a.thaw();
  await until(async () => (await statusOf(fleet.a, product, shoppers[0])) === 'confirmed');
  expect(await fleet.a.terminate()).toBe(0);
  await expectTakeOver(product);
});

it('ends a preferred wait with 202 when the instance is told to stop', async () => {
  const [product, { b }] = [products.pop(), fleet];
  await until(async () => (await bufferStatus(b)) === 'up');
  await fleet.redis.call('SET', LOCK, 'held for good');
  const began = performance.now();
  const answer = reserve(b, product, shoppers[0], { prefer: 'wait=10' });
  await until(depth);

  expect(await b.terminate()).toBe(0);
  expect(await answer).toMatchObject({ status: 202, body: { status: 'pending' } });
  expect(performance.now() - began).toBeLessThan(10_000);
});
