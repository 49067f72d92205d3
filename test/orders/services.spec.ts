import { Logger } from '@nestjs/common';
import { Database } from '../../src/common/database/index.js';
import {
  Amendments,
  Checkout,
  CouponsService,
  createApp,
  readConfig,
  RewardsService,
  StockService,
} from '../../src/modules/index.js';
import { ADMIN_TOKEN, temporaryFolder, useServers } from '../support/index.js';

// What the exported services refuse when a module calls them, with no route's checks in front.
Logger.overrideLogger(false);
let app, folder, productId;
afterAll(() => app.close().finally(folder.remove));
const servers = useServers({ sharedMysql: true, topology: 'single' });

const createProduct = () =>
  app.get(StockService).createProduct({ name: 'Lantern', priceCents: 100, stock: 5 });

beforeAll(async () => {
  folder = await temporaryFolder('data');
  const env = { DATABASE_URL: servers.mysql.url, REDIS_URL: servers.redis.url, ADMIN_TOKEN };
  app = await (await createApp(readConfig({ ...env, DATA_DIR: folder.dir }))).init();
  await servers.mysql.query("INSERT INTO users (id, nickname) VALUES (1, 'Ada'), (2, 'Bob')");
  productId = (await createProduct()).id;
});

it('refuses a malformed order, and places the one that arrived with it', async () => {
  const place = (userId, key, quantity) =>
    app
      .get(Checkout)
      .place(userId, key, { productId, quantity })
      .then(
        ({ order }) => order.status,
        ({ code }) => code,
      );
  const malformed = [place(1, 'a', -1), place(-1, 'b', 1), place(1, 'c'.repeat(300), 1)];
  expect(await Promise.all([...malformed, place(1, 'd', 1)])).toEqual([
    ...malformed.map(() => 'invalid_request'),
    'held',
  ]);
});

it("does not amend an order under another product's stock lock", async () => {
  const { order } = await app.get(Checkout).place(2, 'a', { productId, quantity: 1 });
  const confirm = (given) => app.get(Amendments).apply(given, { kind: 'confirm' });
  const other = await createProduct();
  await expect(confirm({ ...order, productId: other.id })).rejects.toThrow('no such order');
  expect((await confirm(order)).status).toBe('confirmed');
});

it('confirms an order by its id with three reads, even for a buyer who has no points yet', async () => {
  const { order } = await app.get(Checkout).place(1, 'e', { productId, quantity: 1 });
  const confirm = (id) => app.get(Amendments).apply(id, { kind: 'confirm', paymentRef: 'pay_1' });
  const query = jest.spyOn(app.get(Database), 'query');
  expect(await confirm(order.id)).toMatchObject({ id: order.id, status: 'confirmed' });
  const ofSweeps = /orders_due/;
  const reads = query.mock.calls.filter(
    ([sql]) => /FROM (orders|point_balances)\b/.test(sql) && !ofSweeps.test(sql),
  );
  query.mockRestore();
  expect(reads).toHaveLength(3);

  expect(await confirm(Number(order.id))).toMatchObject({ id: order.id });
  await expect(confirm('404')).rejects.toThrow('no such order');
  for (const id of ['none', `0${order.id}`, `${order.id}e0`, ` ${order.id}`, null, undefined]) {
    await expect(confirm(id)).rejects.toMatchObject({ code: 'invalid_request' });
  }
});

it('grants neither points nor a coupon to a user who does not exist', async () => {
  const points = { userId: 404, delta: 1, reason: 'Gift' };
  const coupon = { code: 'GIFT', discountCents: 1, expiresAt: new Date() };
  await expect(app.get(RewardsService).adjust(points)).rejects.toThrow('no such user');
  await expect(app.get(CouponsService).grant(404, coupon)).rejects.toThrow('no such user');
});
