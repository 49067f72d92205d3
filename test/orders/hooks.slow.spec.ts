import { randomUUID } from 'node:crypto';
import { Injectable, Logger, Module } from '@nestjs/common';
import { Database } from '../../src/index.js';
import {
  AccountsService,
  Amendments,
  BeforeOrders,
  Checkout,
  createApp,
  OnOrderChanges,
  OrdersService,
  Problem,
  ProductsService,
  readConfig,
  StockService,
} from '../../src/modules/index.js';
import { ADMIN_TOKEN, temporaryFolder, until, useServers } from '../support/index.js';
import { numbers, times } from './support.js';

/** What the module's methods do in the test at hand. */
let does;
beforeEach(() => void (does = {}));

@Injectable()
class Rules {
  @BeforeOrders()
  async first(attempts) {
    return (await does.first?.(attempts)) ?? new Map();
  }

  @BeforeOrders()
  second(attempts) {
    return does.second?.(attempts) ?? new Map();
  }

  @OnOrderChanges()
  async byProduct(changes) {
    await does.byProduct?.(changes);
  }

  @OnOrderChanges({ acrossProducts: true })
  async together(changes) {
    await does.together?.(changes);
  }
}

@Module({ providers: [Rules] })
class RulesModule {}

const BUYERS = 200;

Logger.overrideLogger(false);
let app, folder, oar, sail;
afterAll(() => app.close().finally(folder.remove));
const servers = useServers({ sharedMysql: true, topology: 'single' });

beforeAll(async () => {
  folder = await temporaryFolder('data');
  const env = { DATABASE_URL: servers.mysql.url, REDIS_URL: servers.redis.url, ADMIN_TOKEN };
  const config = readConfig({ ...env, DATA_DIR: folder.dir, POINT_VALUE_CENTS: '5' });
  app = await (await createApp(config, { imports: [RulesModule] })).init();
  // With no look-up to wait for, concurrent calls reach the queue together, and share a batch.
  const products = app.get(ProductsService);
  products.find = async (id) => [oar, sail].find((product) => product.id === id);
  products.findMany = async () => new Map();
  await servers.mysql.query(
    `INSERT INTO users (id, nickname) SELECT n, 'Buyer' FROM ${numbers(BUYERS + 3)} AS numbers`,
  );
});
beforeEach(async () => {
  const create = () =>
    app.get(StockService).createProduct({ name: 'Oar', priceCents: 100, stock: 1_000 });
  [oar, sail] = [await create(), await create()];
});

const place = async (userId, product = oar, { key = randomUUID(), ...rest } = {}) =>
  (await app.get(Checkout).place(userId, key, { productId: product.id, quantity: 1, ...rest }))
    .order;
const heldOf = async ({ id }) => (await app.get(StockService).levels(id)).held;
const rule = (answers) => (attempts) =>
  new Map(
    attempts.filter(({ userId }) => userId in answers).map((one) => [one, answers[one.userId]]),
  );

/** Runs `work` for every buyer at once, and returns the errors by buyer. */
async function failuresOf(work) {
  const failures = {};
  await times(BUYERS, (n) =>
    work(n + 1).catch((error) => (failures[n + 1] = error.code ?? error.message)),
  );
  return failures;
}

describe('@BeforeOrders', () => {
  it('refuses and discounts single orders of one batch, with discounts adding up', async () => {
    const batches = [];
    does.first = (attempts) => {
      batches.push(attempts.length);
      return rule({
        1: new Problem(403, 'members_only', 'No.'),
        2: { discountCents: 10 },
        3: { discountCents: 999 },
      })(attempts);
    };
    does.second = rule({ 1: new Problem(409, 'too_late', 'No.'), 2: { discountCents: 5 } });
    const totals = [];
    const failures = await failuresOf(
      async (id) => (totals[id] = (await place(id, id % 2 ? oar : sail)).totalCents),
    );

    expect(failures).toEqual({ 1: 'members_only' });
    expect(totals.slice(2, 5)).toEqual([85, 0, 100]);
    expect(batches).toEqual([BUYERS]);
  });

  it.each([
    ['throws', () => Promise.reject(new Error('A bug')), 'A bug'],
    [
      'sends slow SQL',
      () => app.get(Database).query('SELECT SLEEP(1.1)'),
      expect.stringContaining('took longer'),
    ],
    ['sends bad SQL', () => app.get(Database).query('SELECT nothing'), 'ER_BAD_FIELD_ERROR'],
    ['never returns', () => new Promise(() => {}), expect.stringContaining('took longer')],
    [
      'changes an attempt',
      (attempt) => (attempt.lines[0].quantity = 9),
      expect.stringContaining('read only'),
    ],
    [
      'answers for a copy',
      (attempt) => new Map([[{ ...attempt }, { discountCents: 1 }]]),
      expect.stringContaining('keys are attempts'),
    ],
    [
      'gives a negative discount',
      (attempt) => new Map([[attempt, { discountCents: -1 }]]),
      expect.stringContaining('whole discountCents'),
    ],
  ])('loses only the order for which it %s', async (_, misbehave, error) => {
    does.first = async (attempts) => {
      await app.get(Database).query('SELECT 1');
      const unlucky = attempts.find(({ userId }) => userId === 7);
      return unlucky && misbehave(unlucky);
    };
    expect(await failuresOf((id) => place(id))).toEqual({ 7: error });
    expect(await heldOf(oar)).toBe(BUYERS - 1);
  });

  it('is not asked about every attempt once it has stopped answering', async () => {
    let calls = 0;
    does.first = () => new Promise(() => calls++);
    expect(Object.keys(await failuresOf((id) => place(id)))).toHaveLength(BUYERS);
    expect(calls).toBe(3);
  });

  it('is not asked about a repeat, which keeps its discount', async () => {
    does.first = rule({ 1: { discountCents: 10 } });
    const order = await place(1, oar, { key: 'again' });
    does.first = rule({ 1: new Problem(403, 'members_only', 'No.') });
    expect(await place(1, oar, { key: 'again' })).toMatchObject({ id: order.id, totalCents: 90 });
  });
});

describe('@OnOrderChanges', () => {
  it("gets one product's changes at a time, or with acrossProducts the whole batch", async () => {
    const calls = { byProduct: [], together: [] };
    for (const name in calls)
      does[name] = (changes) => calls[name].push(changes.map(({ order }) => order.productId));
    const lines = [oar, sail].map(({ id }) => ({ productId: id, quantity: 1 }));
    await Promise.all([
      place(1, oar),
      place(2, sail),
      place(3, oar),
      app.get(Checkout).place(4, 'both', { lines }),
    ]);

    expect(calls).toEqual({
      byProduct: [[oar.id, oar.id], [sail.id], [null]],
      together: [[oar.id, sail.id, oar.id, null]],
    });
  });

  it('fails only the order, or the payment, for which it throws', async () => {
    const refuse = (userId) => (changes) => {
      if (changes.some(({ order }) => order.userId === userId))
        throw new Problem(409, 'banned', 'No.');
    };
    const orders = [];
    does.byProduct = refuse(7);
    expect(await failuresOf(async (id) => (orders[id] = await place(id)))).toEqual({ 7: 'banned' });

    does.byProduct = refuse(9);
    const confirm = async (id) =>
      orders[id] && app.get(Amendments).apply(orders[id], { kind: 'confirm' });
    expect(await failuresOf(confirm)).toEqual({ 9: 'banned' });
    expect(await app.get(StockService).levels(oar.id)).toMatchObject({ held: 1, sold: BUYERS - 2 });
  });

  it('delays no other product while it is slow for one', async () => {
    let letGo;
    does.byProduct = ([{ order }]) =>
      order.productId === oar.id && new Promise((resolve) => (letGo = resolve));
    const slow = place(1, oar);
    await until(() => letGo !== undefined);
    await place(2, sail).finally(letGo);
    expect((await slow).status).toBe('held');
  });
});

describe('Checkout.place', () => {
  it('refuses a user who is disabled, erased or absent, and still answers a repeat', async () => {
    const [disabled, erased] = [BUYERS + 1, BUYERS + 2];
    const before = await place(disabled, oar, { key: 'before' });
    await app.get(AccountsService).disable(disabled);
    await app.get(AccountsService).erase(erased);

    const codes = [disabled, erased, 987654, 1].map((id) =>
      place(id).then(
        ({ status }) => status,
        ({ code }) => code,
      ),
    );
    expect(await Promise.all(codes)).toEqual([
      'account_disabled',
      'account_erased',
      'not_found',
      'held',
    ]);
    expect((await place(disabled, oar, { key: 'before' })).id).toBe(before.id);
  });

  it('leaves no hold to an account that is closed while its order is being committed', async () => {
    const userId = BUYERS + 3;
    let letGo;
    does.together = ([{ type }]) =>
      type === 'placed' && new Promise((resolve) => (letGo = resolve));
    const placing = place(userId);
    await until(() => letGo !== undefined);
    await app.get(AccountsService).disable(userId).finally(letGo);

    const { id } = await placing;
    await until(async () => (await app.get(OrdersService).get(id)).status === 'cancelled');
    expect(await heldOf(oar)).toBe(0);
  });

  it('refuses a transaction whose snapshot could hide what others have taken', async () => {
    const order = await place(1);
    const inSnapshot = (work) =>
      app.get(Database).transaction(work, { isolation: 'REPEATABLE READ' });
    await expect(inSnapshot(() => place(1))).rejects.toThrow('READ COMMITTED');
    await expect(
      inSnapshot(() => app.get(Amendments).apply(order, { kind: 'withdraw' })),
    ).rejects.toThrow('READ COMMITTED');
  });

  it("joins the caller's transaction with its points, and is undone with it", async () => {
    await servers.mysql.query(
      'INSERT INTO point_balances VALUES (100, 7) ON DUPLICATE KEY UPDATE balance = 7',
    );
    const undone = app.get(Database).transaction(async () => {
      throw new Error(`Total ${(await place(100, oar, { points: 7 })).totalCents}`);
    });
    await expect(undone).rejects.toThrow('Total 65');
    expect((await place(100, oar, { points: 7 })).totalCents).toBe(65);
    expect(await heldOf(oar)).toBe(1);
  });
});
