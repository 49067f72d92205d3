import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../database/index.js';

export class CreateDeadLetters1798675200059 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    // Binary, so that trailing spaces count. Times are milliseconds since 1970.
    await runner.query(`CREATE TABLE IF NOT EXISTS breakwater_dead_letters (
      id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
      fingerprint BINARY(32) NOT NULL,
      buffer VARCHAR(64) NOT NULL,
      version VARBINARY(255) NOT NULL,
      owner VARBINARY(255) NOT NULL,
      item_key VARBINARY(255) NOT NULL,
      body LONGBLOB NOT NULL,
      reason TEXT NOT NULL,
      accepted_at BIGINT NOT NULL,
      failed_at BIGINT NOT NULL,
      discarded BOOLEAN NOT NULL DEFAULT FALSE,
      UNIQUE KEY dead_letters_once (fingerprint),
      KEY dead_letters_by_address (buffer, owner, item_key),
      KEY dead_letters_open (discarded, id)
    ) ${TABLE_OPTIONS}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE breakwater_dead_letters');
  }
}
