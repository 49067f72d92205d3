import { SetMetadata, type Type } from '@nestjs/common';

/** Ends every CREATE TABLE, so that no table depends on the server's defaults. */
export const TABLE_OPTIONS = 'ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin';

/** Where the migrations that have run are recorded. */
export const MIGRATIONS_TABLE = 'breakwater_migrations';

const MIGRATIONS = Symbol('Migrations');

/** A class that implements TypeORM's `MigrationInterface`. */
export type MigrationClass = Type<{ up(runner: never): Promise<unknown> }>;

/**
 * Gives a module its TypeORM migrations. They run at start-up, in the order of the timestamps that
 * end their names, and are recorded apart from the host app's own. MySQL cannot roll DDL back, so
 * write each to be safe to run twice.
 *
 * @example
 * @Migrations(CreateArticles1798675200000)
 * @Module({ … })
 * export class ArticlesModule {}
 */
export function Migrations(...migrations: MigrationClass[]): ClassDecorator {
  return SetMetadata(MIGRATIONS, migrations);
}

export function migrationsOf(modules: readonly Type[]): MigrationClass[] {
  const declared = modules.flatMap(
    (module) => (Reflect.getMetadata(MIGRATIONS, module) ?? []) as MigrationClass[],
  );
  return [...new Set(declared)];
}
