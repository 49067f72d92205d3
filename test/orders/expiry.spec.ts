import { createProduct, createShoppers, until, useFleet } from '../support/index.js';
import { auditDifferences, hold, seedOrders, stockOf } from './support.js';

const fleet = useFleet();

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
    { timeout: 55_000, interval: 100 },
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
});

it("expires other products' holds while one product's keep failing", async () => {
  const { a, mysql } = fleet;
  const [shopper] = await createShoppers(a.api, 1);
  const [broken, sound] = [await createProduct(a.api), await createProduct(a.api)];
  for (const product of [broken, sound]) await hold(a.api, shopper, product);
  // Returning a unit that the row does not hold is an error in MySQL.
  await mysql.query(
    `UPDATE stock SET held = 0, available = total WHERE product_id = ?;
     UPDATE orders SET expires_at = created_at WHERE product_id IN (?)`,
    [broken.id, [broken.id, sound.id]],
  );

  await until(async () => (await stockOf(a.api, sound)).held === 0);
  expect(await auditDifferences(a.api)).toMatchObject([{ productId: broken.id }]);
});
