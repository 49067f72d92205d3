import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../../common/database/index.js';

export class AddWishes1798761600060 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    // `accepted_through` is when the last request that the withdrawal undid was accepted.
    await runner.query(`CREATE TABLE IF NOT EXISTS reservation_withdrawals (
      product_id BIGINT UNSIGNED NOT NULL,
      user_id BIGINT UNSIGNED NOT NULL,
      accepted_through DATETIME(3) NOT NULL,
      withdrawn_at DATETIME(3) NOT NULL,
      PRIMARY KEY (product_id, user_id),
      KEY reservation_withdrawals_recent (product_id, accepted_through)
    ) ${TABLE_OPTIONS}`);
    await runner.query(`CREATE TABLE IF NOT EXISTS reservation_gate (
      id TINYINT UNSIGNED NOT NULL PRIMARY KEY
    ) ${TABLE_OPTIONS}`);
    await runner.query('INSERT INTO reservation_gate VALUES (1) ON DUPLICATE KEY UPDATE id = id');
    if (await runner.hasColumn('reservations', 'wish')) return;
    await runner.query(`ALTER TABLE reservations
      ADD wish VARCHAR(500) CHARACTER SET ascii COLLATE ascii_bin NULL,
      ADD repeated_at DATETIME(3) NULL`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Wishes and withdrawals cannot be undone. Restore a backup.'));
  }
}
