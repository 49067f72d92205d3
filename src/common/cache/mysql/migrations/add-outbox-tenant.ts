import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddOutboxTenant1798761600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const columns = (await runner.query(
      `SHOW COLUMNS FROM breakwater_cache_outbox LIKE 'tenant'`,
    )) as unknown[];
    if (columns.length > 0) return;
    await runner.query('ALTER TABLE breakwater_cache_outbox ADD COLUMN tenant VARBINARY(600) NULL');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE breakwater_cache_outbox DROP COLUMN tenant');
  }
}
