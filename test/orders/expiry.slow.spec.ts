import { createProduct, createShoppers, until, useFleet } from '../support/index.js';
import { auditDifferences, hold, lockStock, seedOrders, stockOf } from './support.js';

const fleet = useFleet({ sharedMysql: true });

it('expires 100,000 due holds, each once, in batches between which the sale goes on', async () => {
  const { a, b, mysql } = fleet;
  const [shopper] = await createShoppers(a.api, 1);
  const product = await createProduct(a.api, { stock: 100_000 });
  await seedOrders(mysql, product, { count: 100_000, status: 'held', userId: shopper.id });

  let placed = 0;
  await until(
    async () => {
      await hold((placed++ % 2 ? a : b).api, shopper, product);
      return (await stockOf(a.api, product)).held === placed;
    },
    { timeout: 150_000, interval: 100 },
  );

  const batches = await mysql.query(
    `SELECT size, changes LIKE '%expired%' AS isExpiry FROM order_change_batches ORDER BY id`,
  );
  const sizes = batches.filter(({ isExpiry }) => isExpiry).map(({ size }) => size);
  expect(sizes.reduce((sum, size) => sum + size)).toBe(100_000);
  expect(Math.max(...sizes)).toBe(500);
  const turns = batches.map(({ isExpiry }) => (isExpiry ? 'e' : 'o')).join('');
  expect(turns.match(/eo+(?=e)/g)?.length).toBeGreaterThan(5);
  expect(await auditDifferences(b.api)).toEqual([]);
}, 180_000);

it.each(['falls due', 'is locked'])(
  "expires another product's hold first, when one with 30,000 earlier holds %s",
  async (state) => {
    const { a, mysql } = fleet;
    const [shopper] = await createShoppers(a.api, 1);
    const [crowded, quiet] = [await createProduct(a.api), await createProduct(a.api)];
    const held = await hold(a.api, shopper, quiet);
    await seedOrders(mysql, crowded, { count: 30_000, status: 'held', userId: shopper.id });
    const lock = state === 'is locked' && (await lockStock(mysql, crowded));
    await mysql.query('UPDATE orders SET expires_at = NOW(3) WHERE id = ?', [held.id]);

    await until(async () => (await stockOf(a.api, quiet)).held === 0);
    expect((await stockOf(a.api, crowded)).held).toBeGreaterThan(1_000);
    if (lock) await lock.release();
    await until(async () => (await stockOf(a.api, crowded)).held === 0, {
      timeout: 120_000,
      interval: 100,
    });
  },
  180_000,
);
