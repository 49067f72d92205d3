import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../../common/database/index.js';

export class CreateProducts1798675200030 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    // Other programs may write to this table, so constraints enforce the rules that orders rely on.
    await runner.query(`CREATE TABLE IF NOT EXISTS products (
      id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
      name VARCHAR(200) NOT NULL,
      description VARCHAR(10000) NULL,
      price_cents BIGINT UNSIGNED NOT NULL,
      status ENUM('live', 'paused', 'draft') NOT NULL DEFAULT 'live',
      per_user_limit INT UNSIGNED NULL,
      hold_seconds INT UNSIGNED NOT NULL DEFAULT 900,
      reservation_opens_at DATETIME(3) NULL,
      reservation_closes_at DATETIME(3) NULL,
      sale_opens_at DATETIME(3) NULL,
      sale_closes_at DATETIME(3) NULL,
      requires_reservation BOOLEAN NOT NULL DEFAULT FALSE,
      version INT UNSIGNED NOT NULL DEFAULT 1,
      created_at DATETIME(3) NOT NULL DEFAULT (UTC_TIMESTAMP(3)),
      visible BOOLEAN AS (status <> 'draft') STORED,
      KEY products_visible (visible, id),
      KEY products_by_reservation_window (reservation_closes_at, reservation_opens_at),
      KEY products_by_sale_window (sale_closes_at, sale_opens_at),
      CONSTRAINT products_price_limit CHECK (price_cents <= 100000000000),
      CONSTRAINT products_whole_windows CHECK (
        (reservation_opens_at IS NULL) = (reservation_closes_at IS NULL)
        AND (sale_opens_at IS NULL) = (sale_closes_at IS NULL)
      )
    ) ${TABLE_OPTIONS}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE products');
  }
}
