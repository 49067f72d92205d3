import { hash } from 'node:crypto';
import { AppModule } from '../../src/app.module.js';
import { migrationsOf } from '../../src/common/database/index.js';
import { migrate } from '../../src/common/typeorm/index.js';
import { PATTERN_TABLES } from '../../src/pattern-tables.js';
import { modulesUnder } from '../../src/server/modules-under.js';
import { mysqlOptions } from '../../src/server/mysql-options.js';
import { type Mysql, until } from '../support/index.js';

const CHANGES_NOTHING = /^\s*(SELECT|SHOW|SET|START TRANSACTION|ROLLBACK)\b/i;

class Stopped extends Error {}

/**
 * Runs what `breakwater migrate` runs, in this process, and returns the statements that wrote.
 * After `stopAfter` of those it sends no more and closes its connection, as a killed process would.
 */
export async function runMigrations(mysql: Mysql, { stopAfter = Infinity } = {}) {
  const writes: string[] = [];
  const ignore = () => {};
  const logger = {
    logQuery(sql: string) {
      if (writes.length >= stopAfter) throw new Stopped();
      if (!CHANGES_NOTHING.test(sql)) writes.push(sql);
    },
    logQueryError: ignore,
    logQuerySlow: ignore,
    logSchemaBuild: ignore,
    logMigration: ignore,
    log: ignore,
  };
  await migrate({ ...mysqlOptions(mysql.url), logger }, [
    ...[...PATTERN_TABLES.values()].flatMap(({ migrations }) => migrations),
    ...migrationsOf(await modulesUnder([AppModule])),
  ]).catch((error) => {
    if (!(error instanceof Stopped)) throw error;
  });
  return writes;
}

/** Waits until an ALTER of this table is waiting for another session's transaction. */
export async function untilAlterWaits(mysql: Mysql, table: string): Promise<void> {
  const waiting = `SELECT 1 FROM information_schema.processlist
    WHERE info LIKE 'ALTER TABLE ${table}%' AND state LIKE '%metadata lock'`;
  await until(async () => (await mysql.query(waiting)).length > 0, { timeout: 30_000 });
}

/** Each table's definition, without its next id, which a rolled-back insert uses up. */
export async function schemaOf(mysql: Mysql): Promise<Record<string, string>> {
  const schema = {};
  for (const table of (await mysql.query('SHOW TABLES')).flatMap(Object.values)) {
    const [row] = await mysql.query('SHOW CREATE TABLE ??', [table]);
    schema[table] = row['Create Table'].replace(/ AUTO_INCREMENT=\d+/, '');
  }
  return schema;
}

/** The schema, a checksum of each table's rows, and the migrations that are recorded as done. */
export async function contentsOf(mysql: Mysql) {
  const schema = await schemaOf(mysql);
  const checksums = {};
  for (const table of Object.keys(schema).filter((name) => name !== 'breakwater_migrations')) {
    const rows = await mysql.query('SELECT * FROM ??', [table]);
    checksums[table] = hash(
      'sha256',
      rows
        .map((row) => JSON.stringify(row))
        .sort()
        .join(),
    );
  }
  const migrations = await mysql.query('SELECT name FROM breakwater_migrations ORDER BY id');
  return { schema, checksums, migrations };
}
