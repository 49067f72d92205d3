import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../../database/index.js';

export class CreateCacheTables1798675200020 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE IF NOT EXISTS breakwater_cache_outbox (
      id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
      due_at DATETIME(3) NOT NULL,
      cache_name VARCHAR(64) NOT NULL,
      entry_ids MEDIUMBLOB NULL,
      reload_keys MEDIUMBLOB NULL
    ) ${TABLE_OPTIONS}`);
    await runner.query(`CREATE TABLE IF NOT EXISTS breakwater_binlog_checkpoints (
      follower CHAR(16) NOT NULL PRIMARY KEY,
      server_id INT UNSIGNED NOT NULL,
      file_name VARCHAR(255) NOT NULL,
      file_offset BIGINT UNSIGNED NOT NULL
    ) ${TABLE_OPTIONS}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE breakwater_cache_outbox, breakwater_binlog_checkpoints');
  }
}
