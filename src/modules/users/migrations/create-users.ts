import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../../common/database/index.js';

export class CreateUsers1798675200100 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    // MySQL computes `email_key`, so emails are unique also in rows that other programs write. A
    // case-insensitive collation would not do, since it would ignore accents too.
    await runner.query(`CREATE TABLE IF NOT EXISTS users (
      id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
      email VARCHAR(254) NULL,
      nickname VARCHAR(64) NOT NULL,
      external_id VARCHAR(255) NULL,
      password_hash VARCHAR(255) NULL,
      origin ENUM('import', 'signup') NOT NULL DEFAULT 'import',
      status ENUM('active', 'disabled', 'erased') NOT NULL DEFAULT 'active',
      created_at DATETIME(3) NOT NULL DEFAULT (UTC_TIMESTAMP(3)),
      email_key VARCHAR(254) AS (
        LOWER(TRIM(REPLACE(REPLACE(REPLACE(email, '\t', ' '), '\r', ' '), '\n', ' ')))
      ) STORED,
      UNIQUE KEY users_email (email_key),
      UNIQUE KEY users_external_id (external_id)
    ) ${TABLE_OPTIONS}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE users');
  }
}
