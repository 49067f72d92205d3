import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../database/index.js';

export class CreateIdempotencyKeys1798675200001 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE IF NOT EXISTS idempotency_keys (
      key_hash BINARY(32) NOT NULL PRIMARY KEY,
      body_hash BINARY(32) NULL,
      resource_id VARCHAR(255) NULL
    ) ${TABLE_OPTIONS}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE idempotency_keys');
  }
}
