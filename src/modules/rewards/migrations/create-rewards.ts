import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../../common/database/index.js';

export class CreateRewards1798675200120 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE IF NOT EXISTS point_entries (
      id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
      user_id BIGINT UNSIGNED NOT NULL,
      delta BIGINT NOT NULL,
      reason VARCHAR(255) NOT NULL,
      created_at DATETIME(3) NOT NULL,
      KEY point_entries_by_user (user_id, id)
    ) ${TABLE_OPTIONS}`);
    await runner.query(`CREATE TABLE IF NOT EXISTS point_balances (
      user_id BIGINT UNSIGNED NOT NULL PRIMARY KEY,
      balance BIGINT NOT NULL
    ) ${TABLE_OPTIONS}`);
    await runner.query(`CREATE TABLE IF NOT EXISTS coupons (
      id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
      user_id BIGINT UNSIGNED NOT NULL,
      code VARCHAR(64) NOT NULL,
      discount_cents BIGINT UNSIGNED NOT NULL,
      expires_at DATETIME(3) NOT NULL,
      redeemed_at DATETIME(3) NULL,
      redemption_ref VARCHAR(255) NULL,
      KEY coupons_by_user (user_id, id),
      KEY coupons_usable (user_id, redeemed_at, expires_at)
    ) ${TABLE_OPTIONS}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE coupons, point_balances, point_entries');
  }
}
