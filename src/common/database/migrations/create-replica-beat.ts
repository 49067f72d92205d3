import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../migrations.js';

export class CreateReplicaBeat1798675200000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE IF NOT EXISTS breakwater_replica_beat (
      id TINYINT UNSIGNED NOT NULL PRIMARY KEY,
      beat BIGINT UNSIGNED NOT NULL
    ) ${TABLE_OPTIONS}`);
    await runner.query(
      'INSERT INTO breakwater_replica_beat VALUES (1, 0) ON DUPLICATE KEY UPDATE id = id',
    );
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE breakwater_replica_beat');
  }
}
