import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../../common/database/index.js';

export class CreateSales1798675200033 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE IF NOT EXISTS order_points (
      order_id BIGINT UNSIGNED NOT NULL PRIMARY KEY,
      points BIGINT UNSIGNED NOT NULL
    ) ${TABLE_OPTIONS}`);
    // A period is 'all' or a date. Signed, since after a change of TIME_ZONE a refund can fall on
    // another day than its sale.
    await runner.query(`CREATE TABLE IF NOT EXISTS product_sales (
      product_id BIGINT UNSIGNED NOT NULL,
      period VARCHAR(10) NOT NULL,
      units BIGINT NOT NULL,
      PRIMARY KEY (product_id, period),
      KEY product_sales_ranked (period, units, product_id)
    ) ${TABLE_OPTIONS}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE product_sales, order_points');
  }
}
