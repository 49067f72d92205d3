import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddVariants1798761600030 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    if (await runner.hasColumn('products', 'parent_id')) return;
    // People type SKUs in either case, so their collation ignores it.
    await runner.query(`ALTER TABLE products
      ADD sku VARCHAR(64) COLLATE utf8mb4_unicode_520_ci NULL,
      ADD attributes TEXT NULL,
      ADD images MEDIUMTEXT NULL,
      ADD parent_id BIGINT UNSIGNED NULL,
      ADD capacity INT UNSIGNED NULL,
      MODIFY visible BOOLEAN AS (status <> 'draft' AND parent_id IS NULL) STORED,
      ADD UNIQUE KEY products_sku (sku),
      ADD KEY products_by_parent (parent_id, id)`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Variants cannot be undone. Restore a backup.'));
  }
}
