import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../../common/database/index.js';

export class CreateStock1798675200031 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    // Unsigned and checked, so that even a bug in the app cannot commit an oversold product.
    await runner.query(`CREATE TABLE IF NOT EXISTS stock (
      product_id BIGINT UNSIGNED NOT NULL PRIMARY KEY,
      total INT UNSIGNED NOT NULL DEFAULT 0,
      available INT UNSIGNED NOT NULL DEFAULT 0,
      held INT UNSIGNED NOT NULL DEFAULT 0,
      sold INT UNSIGNED NOT NULL DEFAULT 0,
      CONSTRAINT stock_adds_up CHECK (total = available + held + sold)
    ) ${TABLE_OPTIONS}`);
    await runner.query(`CREATE TABLE IF NOT EXISTS stock_adjustments (
      id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
      product_id BIGINT UNSIGNED NOT NULL,
      delta INT NOT NULL,
      reason VARCHAR(255) NOT NULL,
      order_id BIGINT UNSIGNED NULL,
      created_at DATETIME(3) NOT NULL DEFAULT (UTC_TIMESTAMP(3)),
      KEY stock_adjustments_by_product (product_id, id)
    ) ${TABLE_OPTIONS}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE stock_adjustments, stock');
  }
}
