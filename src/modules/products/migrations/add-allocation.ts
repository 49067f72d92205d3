import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddAllocation1798761600040 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    if (await runner.hasColumn('products', 'allocation')) return;
    await runner.query(`ALTER TABLE products
      ADD allocation ENUM('race', 'line') NOT NULL DEFAULT 'race',
      ADD admit_per_minute INT UNSIGNED NULL,
      ADD KEY products_by_allocation (allocation, sale_closes_at)`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(
      'ALTER TABLE products DROP KEY products_by_allocation, DROP allocation, DROP admit_per_minute',
    );
  }
}
