import { TABLE_OPTIONS } from 'breakwater';
import type { MigrationInterface, QueryRunner } from 'typeorm';

export class CreateCheckIns1798761600001 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    // A date in the shop's time zone and not an instant, so a day of 23 or 25 hours is one day.
    await runner.query(`CREATE TABLE IF NOT EXISTS check_ins (
      user_id BIGINT UNSIGNED NOT NULL,
      day DATE NOT NULL,
      PRIMARY KEY (user_id, day)
    ) ${TABLE_OPTIONS}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE check_ins');
  }
}
