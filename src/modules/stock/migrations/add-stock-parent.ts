import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddStockParent1798761600031 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    if (await runner.hasColumn('stock', 'parent_id')) return;
    // A stock row outlives its product, so a deleted variant's sales still count toward a capacity.
    await runner.query(`ALTER TABLE stock
      ADD parent_id BIGINT UNSIGNED NULL,
      ADD KEY stock_by_parent (parent_id)`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE stock DROP parent_id');
  }
}
