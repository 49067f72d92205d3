import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../database/index.js';

const TABLES = {
  breakwater_counter_totals: `
    name VARCHAR(80) NOT NULL,
    item VARBINARY(200) NOT NULL,
    total BIGINT NOT NULL,
    PRIMARY KEY (name, item)`,
  breakwater_counter_visitors: `
    name VARCHAR(80) NOT NULL,
    item VARBINARY(200) NOT NULL,
    recent BLOB NOT NULL,
    sketch BLOB NULL,
    PRIMARY KEY (name, item)`,
  breakwater_counter_writers: `
    writer CHAR(16) NOT NULL PRIMARY KEY,
    flush_number BIGINT UNSIGNED NOT NULL,
    seen_at BIGINT NOT NULL`,
  breakwater_counter_mark: `
    id TINYINT UNSIGNED NOT NULL PRIMARY KEY,
    mark CHAR(16) NOT NULL`,
  breakwater_presence: `
    name VARCHAR(80) NOT NULL PRIMARY KEY,
    began_at BIGINT NOT NULL`,
};

export class CreateCounters1798675200040 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const [table, columns] of Object.entries(TABLES)) {
      await runner.query(`CREATE TABLE IF NOT EXISTS ${table} (${columns}) ${TABLE_OPTIONS}`);
    }
    await runner.query(
      `INSERT INTO breakwater_counter_mark VALUES (1, 'new') ON DUPLICATE KEY UPDATE id = id`,
    );
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DROP TABLE ${Object.keys(TABLES).join(', ')}`);
  }
}
