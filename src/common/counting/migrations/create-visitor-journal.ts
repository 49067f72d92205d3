import type { MigrationInterface, QueryRunner } from 'typeorm';
import { TABLE_OPTIONS } from '../../database/index.js';

export class CreateVisitorJournal1798761600220 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE IF NOT EXISTS breakwater_counter_visitor_journal (
      name VARCHAR(80) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
      item VARBINARY(200) NOT NULL,
      ends_at SMALLINT UNSIGNED NOT NULL,
      hashes VARBINARY(250) NOT NULL,
      PRIMARY KEY (name, item, ends_at)
    ) ${TABLE_OPTIONS}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE breakwater_counter_visitor_journal');
  }
}
