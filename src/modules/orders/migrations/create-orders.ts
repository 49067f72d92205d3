import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../../common/database/index.js';

export class CreateOrders1798675200032 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    // request_key is binary, since a text collation would ignore a key's trailing spaces.
    await runner.query(`CREATE TABLE IF NOT EXISTS orders (
      id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
      request_key VARBINARY(280) NOT NULL,
      user_id BIGINT UNSIGNED NOT NULL,
      product_id BIGINT UNSIGNED NOT NULL,
      quantity INT UNSIGNED NOT NULL,
      unit_price_cents BIGINT UNSIGNED NOT NULL,
      total_cents BIGINT UNSIGNED NOT NULL,
      status ENUM('held', 'confirmed', 'cancelled', 'expired') NOT NULL DEFAULT 'held',
      created_at DATETIME(3) NOT NULL,
      expires_at DATETIME(3) NOT NULL,
      extended_at DATETIME(3) NULL,
      confirmed_at DATETIME(3) NULL,
      cancelled_at DATETIME(3) NULL,
      payment_ref VARCHAR(255) NULL,
      metadata TEXT NULL,
      cancel_reason VARCHAR(255) NULL,
      restocked BOOLEAN NULL,
      UNIQUE KEY orders_once (request_key),
      KEY orders_by_user (user_id, id),
      KEY orders_by_product (product_id, status, id, quantity),
      KEY orders_by_status (status, id),
      KEY orders_toward_limit (user_id, product_id, status),
      KEY orders_due (status, expires_at)
    ) ${TABLE_OPTIONS}`);
    await runner.query(`CREATE TABLE IF NOT EXISTS order_change_batches (
      id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
      first_position BIGINT UNSIGNED NULL,
      size INT UNSIGNED NOT NULL,
      occurred_at DATETIME(3) NOT NULL,
      changes MEDIUMTEXT NOT NULL,
      KEY order_change_batches_in_order (first_position, id)
    ) ${TABLE_OPTIONS}`);
    await runner.query(`CREATE TABLE IF NOT EXISTS order_feed_head (
      id TINYINT UNSIGNED NOT NULL PRIMARY KEY,
      last_position BIGINT UNSIGNED NOT NULL DEFAULT 0
    ) ${TABLE_OPTIONS}`);
    await runner.query(
      'INSERT INTO order_feed_head (id) VALUES (1) ON DUPLICATE KEY UPDATE id = id',
    );
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE order_feed_head, order_change_batches, orders');
  }
}
