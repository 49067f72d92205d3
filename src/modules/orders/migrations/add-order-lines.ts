import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../../common/database/index.js';

/** Each step is one statement that either does nothing or is skipped when it is run again. */
export class AddOrderLines1798761600032 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await shutOutVersion1(runner);
    await createTables(runner);
    await extendOrders(runner);
    await recordRefundsAndDiscounts(runner);
    await indexPayments(runner);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Orders of several lines cannot be undone. Restore a backup.'));
  }
}

/**
 * An instance of 0.1.0 would sell past a capacity, and would not return an order's coupon. Each of
 * its changes to an order inserts into this table, which from here on fails and rolls the change
 * back. This step is first, so that no order changes behind the later ones.
 */
async function shutOutVersion1(runner: QueryRunner): Promise<void> {
  if (await runner.hasColumn('order_change_batches', 'format_version')) return;
  await runner.query(
    'ALTER TABLE order_change_batches ADD format_version TINYINT UNSIGNED NOT NULL',
  );
}

async function createTables(runner: QueryRunner): Promise<void> {
  // Only for orders of several lines. A single line is kept in its order's row, which saves the
  // busiest path an insert. `user_id` and `status` repeat the order's, for the indexes.
  await runner.query(`CREATE TABLE IF NOT EXISTS order_lines (
    order_id BIGINT UNSIGNED NOT NULL,
    position TINYINT UNSIGNED NOT NULL,
    product_id BIGINT UNSIGNED NOT NULL,
    parent_id BIGINT UNSIGNED NULL,
    sale_id BIGINT UNSIGNED AS (COALESCE(parent_id, product_id)) STORED,
    quantity INT UNSIGNED NOT NULL,
    unit_price_cents BIGINT UNSIGNED NOT NULL,
    refunded_quantity INT UNSIGNED NOT NULL,
    user_id BIGINT UNSIGNED NOT NULL,
    status ENUM('held', 'confirmed', 'cancelled', 'expired') NOT NULL,
    PRIMARY KEY (order_id, position),
    KEY order_lines_by_product (product_id, status, order_id),
    KEY order_lines_by_parent (parent_id, status, order_id),
    KEY order_lines_toward_limit (user_id, sale_id, status, quantity, refunded_quantity)
  ) ${TABLE_OPTIONS}`);
  await runner.query(`CREATE TABLE IF NOT EXISTS order_refunds (
    order_id BIGINT UNSIGNED NOT NULL,
    number INT UNSIGNED NOT NULL,
    request_key VARBINARY(255) NULL,
    amount_cents BIGINT UNSIGNED NOT NULL,
    refunded_lines TEXT NOT NULL,
    restock BOOLEAN NOT NULL,
    reason VARCHAR(255) NOT NULL,
    created_at DATETIME(3) NOT NULL,
    PRIMARY KEY (order_id, number)
  ) ${TABLE_OPTIONS}`);
  await runner.query(`CREATE TABLE IF NOT EXISTS closed_buyers (
    user_id BIGINT UNSIGNED NOT NULL PRIMARY KEY,
    closed_at DATETIME(3) NOT NULL
  ) ${TABLE_OPTIONS}`);
}

async function extendOrders(runner: QueryRunner): Promise<void> {
  if (await runner.hasColumn('orders', 'sale_id')) return;
  // `orders_by_product` has all the columns that the audit reads of most orders.
  await runner.query(`ALTER TABLE orders
    MODIFY product_id BIGINT UNSIGNED NULL,
    MODIFY quantity INT UNSIGNED NULL,
    MODIFY unit_price_cents BIGINT UNSIGNED NULL,
    ADD parent_id BIGINT UNSIGNED NULL,
    ADD sale_id BIGINT UNSIGNED AS (COALESCE(parent_id, product_id)) STORED,
    ADD refunded_quantity INT UNSIGNED NOT NULL DEFAULT 0,
    ADD discount_cents BIGINT UNSIGNED NOT NULL DEFAULT 0,
    ADD refunded_cents BIGINT UNSIGNED NOT NULL DEFAULT 0,
    ADD coupon_id BIGINT UNSIGNED NULL,
    ADD points BIGINT UNSIGNED NOT NULL DEFAULT 0,
    ADD payment_slot BIGINT UNSIGNED NOT NULL DEFAULT 0,
    ADD payment_metadata TEXT NULL,
    DROP KEY orders_by_product,
    DROP KEY orders_toward_limit,
    DROP KEY orders_due,
    ADD KEY orders_by_product (product_id, status, id, quantity, refunded_quantity,
      unit_price_cents, total_cents, discount_cents),
    ADD KEY orders_by_parent (parent_id, status, id),
    ADD KEY orders_toward_limit (user_id, sale_id, status),
    ADD KEY orders_due (status, expires_at, sale_id, product_id)`);
}

/** In version 1 a refund was always whole, and a discount was a total that a module had lowered. */
async function recordRefundsAndDiscounts(runner: QueryRunner): Promise<void> {
  const isRefunded = `status = 'cancelled' AND confirmed_at IS NOT NULL`;
  await runner.query(`INSERT INTO order_refunds
      (order_id, number, amount_cents, refunded_lines, restock, reason, created_at)
    SELECT id, 1, total_cents,
      JSON_ARRAY(JSON_OBJECT('productId', product_id, 'quantity', quantity, 'amountCents', total_cents)),
      COALESCE(restocked, TRUE), COALESCE(cancel_reason, ''), COALESCE(cancelled_at, confirmed_at)
    FROM orders WHERE ${isRefunded}
    ON DUPLICATE KEY UPDATE number = number`);
  await runner.query(`UPDATE orders SET refunded_quantity = quantity, refunded_cents = total_cents
    WHERE ${isRefunded}`);
  await runner.query(`UPDATE orders SET discount_cents = quantity * unit_price_cents - total_cents
    WHERE total_cents < quantity * unit_price_cents`);
}

/**
 * The first order with a `payment_ref` has the slot 0, so two transactions cannot both take a
 * payment for new. Any further order that the payment covers has its own id as its slot.
 */
async function indexPayments(runner: QueryRunner): Promise<void> {
  const index = (await runner.query(
    `SHOW INDEX FROM orders WHERE Key_name = 'orders_by_payment'`,
  )) as unknown[];
  if (index.length > 0) return;
  await runner.query(`UPDATE orders JOIN (
      SELECT id, ROW_NUMBER() OVER (PARTITION BY payment_ref ORDER BY id) AS nth
      FROM orders WHERE payment_ref IS NOT NULL
    ) AS paid USING (id)
    SET payment_slot = id WHERE nth > 1`);
  await runner.query(
    'ALTER TABLE orders ADD UNIQUE KEY orders_by_payment (payment_ref, payment_slot)',
  );
}
