import { DataSource, type DataSourceOptions, MigrationExecutor, type QueryRunner } from 'typeorm';
import { type MigrationClass, MIGRATIONS_TABLE } from '../database/index.js';

/** Named locks are server-wide, and at most 64 characters long. */
const LOCK = `CONCAT('breakwater:migrate:', LEFT(SHA2(DATABASE(), 256), 32))`;

/**
 * Returns the names of the migrations that it ran. Safe when several instances start together: one migrates
 * while the others wait.
 */
export async function migrate(
  options: DataSourceOptions,
  migrations: readonly MigrationClass[],
): Promise<string[]> {
  if (migrations.length === 0) return [];
  // A data source of its own, free of the time limits on requests and of the app's own migrations.
  const dataSource = await new DataSource({
    ...options,
    migrations: [...migrations],
    migrationsTableName: MIGRATIONS_TABLE,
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
