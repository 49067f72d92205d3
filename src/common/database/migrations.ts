import { SetMetadata, type Type } from '@nestjs/common';
import {
  DataSource,
  type DataSourceOptions,
  MigrationExecutor,
  type MigrationInterface,
  type QueryRunner,
} from 'typeorm';

/** Ends every CREATE TABLE, so that no table depends on the server's defaults. */
export const TABLE_OPTIONS = 'ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin';

const MIGRATIONS = Symbol('Migrations');
/** Named locks are server-wide, and at most 64 characters long. */
const LOCK = `CONCAT('breakwater:migrate:', LEFT(SHA2(DATABASE(), 256), 32))`;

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
export function Migrations(...migrations: Type<MigrationInterface>[]): ClassDecorator {
  return SetMetadata(MIGRATIONS, migrations);
}

export function migrationsOf(modules: readonly Type[]): Type<MigrationInterface>[] {
  const declared = modules.flatMap(
    (module) => (Reflect.getMetadata(MIGRATIONS, module) ?? []) as Type<MigrationInterface>[],
  );
  return [...new Set(declared)];
}

/**
 * Gives the names of those that it ran. Safe when several instances start together: one migrates
 * while the others wait.
 */
export async function migrate(
  options: DataSourceOptions,
  migrations: Type<MigrationInterface>[],
): Promise<string[]> {
  // A data source of its own, free of the time limits on requests and of the app's own migrations.
  const dataSource = await new DataSource({
    ...options,
    migrations,
    migrationsTableName: 'breakwater_migrations',
    entities: [],
    subscribers: [],
    cache: false,
    dropSchema: false,
    migrationsRun: false,
    synchronize: false,
  }).initialize();
  try {
    const runner = dataSource.createQueryRunner();
    await lock(runner);
    const executor = new MigrationExecutor(dataSource, runner);
    executor.transaction = 'each';
    return (await executor.executePendingMigrations()).map(({ name }) => name);
  } finally {
    // Ending the session releases the lock.
    await dataSource.destroy();
  }
}

async function lock(runner: QueryRunner): Promise<void> {
  // By default, a holder whose machine vanished would keep every other start waiting for 8 hours.
  await runner.query('SET SESSION wait_timeout = 60');
  for (;;) {
    const [row] = (await runner.query(`SELECT GET_LOCK(${LOCK}, 10) AS got`)) as { got: unknown }[];
    if (Number(row?.got) === 1) return;
  }
}
