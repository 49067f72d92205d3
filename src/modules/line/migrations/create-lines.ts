import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../../common/database/index.js';

const WISH = 'wish VARCHAR(500) CHARACTER SET ascii COLLATE ascii_bin NOT NULL';

export class CreateLines1798761600070 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE IF NOT EXISTS sale_lines (
      product_id BIGINT UNSIGNED NOT NULL PRIMARY KEY,
      seed CHAR(64) NOT NULL,
      phase ENUM('gathering', 'drawing', 'drawn') NOT NULL DEFAULT 'gathering',
      opens_at DATETIME(3) NULL,
      product_version INT UNSIGNED NOT NULL DEFAULT 0,
      cutoff_at DATETIME(3) NULL,
      waits_for ENUM('pending_reservations', 'redis') NULL,
      seen_through BIGINT UNSIGNED NOT NULL DEFAULT 0,
      size INT NOT NULL DEFAULT 0,
      last_place INT UNSIGNED NOT NULL DEFAULT 0,
      drawn_through INT UNSIGNED NOT NULL DEFAULT 0,
      served INT UNSIGNED NOT NULL DEFAULT 0,
      reached INT UNSIGNED NOT NULL DEFAULT 0,
      paced_ms DOUBLE NOT NULL DEFAULT 0
    ) ${TABLE_OPTIONS}`);
    await runner.query(`CREATE TABLE IF NOT EXISTS line_places (
      product_id BIGINT UNSIGNED NOT NULL,
      place INT UNSIGNED NOT NULL,
      reservation_id BIGINT UNSIGNED NOT NULL,
      user_id BIGINT UNSIGNED NOT NULL,
      ${WISH},
      state ENUM('waiting', 'served', 'passed_over', 'withdrawn') NOT NULL DEFAULT 'waiting',
      order_id BIGINT UNSIGNED NULL,
      PRIMARY KEY (product_id, place),
      UNIQUE KEY line_places_once (reservation_id),
      KEY line_places_by_wish (product_id, state, wish, place)
    ) ${TABLE_OPTIONS}`);
    await runner.query(`CREATE TABLE IF NOT EXISTS line_wishes (
      product_id BIGINT UNSIGNED NOT NULL,
      ${WISH},
      PRIMARY KEY (product_id, wish)
    ) ${TABLE_OPTIONS}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE line_wishes, line_places, sale_lines');
  }
}
