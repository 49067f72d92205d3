import { createProduct, createShoppers, until, useFleet } from '../support/index.js';
import { auditDifferences, hold, lockStock, numbers, stockOf } from './support.js';

const fleet = useFleet({ sharedMysql: true });

it('expires the holds of 3,000 products in a few commits, and then one that was locked', async () => {
  const { a, b, mysql } = fleet;
  const [shopper] = await createShoppers(a.api, 1);
  const busy = await createProduct(a.api);
  const last = await hold(a.api, shopper, busy);
  const lock = await lockStock(mysql, busy);
  const [{ start }] = await mysql.query('SELECT MAX(id) AS start FROM order_change_batches');
  const many = `(SELECT 1000 + n AS id, 1 + n % 3 AS units FROM ${numbers(3000)} AS numbers) AS many`;
  await mysql.query(
    `BEGIN;
     INSERT INTO stock (product_id, total, held) SELECT id, units, units FROM ${many};
     INSERT INTO stock_adjustments (product_id, delta, reason) SELECT id, units, '' FROM ${many};
     INSERT INTO orders (request_key, user_id, product_id, quantity, unit_price_cents, total_cents,
       created_at, expires_at) SELECT id, 1, id, units, 0, 0, NOW(), NOW() - INTERVAL 1 DAY FROM ${many};
     UPDATE orders SET expires_at = created_at WHERE id = ?;
     COMMIT`,
    [last.id],
  );

  const stillHeld = 'SELECT 1 FROM stock WHERE product_id > 1000 AND held > 0 LIMIT 1';
  await until(async () => (await mysql.query(stillHeld)).length === 0).finally(() =>
    lock.release(),
  );
  await until(async () => (await stockOf(a.api, busy)).held === 0);

  const batches = await mysql.query('SELECT size FROM order_change_batches WHERE id > ?', [start]);
  expect(batches.reduce((sum, { size }) => sum + size, 0)).toBe(3001);
  expect(batches.length).toBeLessThan(100);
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
