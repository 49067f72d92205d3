import type { DataSource } from 'typeorm';
import { usesOldMysqlPackage } from './versions.js';

/** The token of the data source that the module's `dataSource` option names. */
export const DATA_SOURCE = Symbol('Data source');

const ADVICE =
  "Give BreakwaterModule dataSource: 'name' for a MySQL data source that has a name, or " +
  'dataSource: false to use it with Redis alone. With forRootAsync, write that beside useFactory.';

export function checkDataSource(name: string, found: DataSource | undefined): DataSource {
  if (!found) {
    throw new Error(`The app has no TypeORM data source named "${name}". ${ADVICE}`);
  }
  const { type } = found.options;
  if (type !== 'mysql' && type !== 'mariadb') {
    throw new TypeError(`The data source "${name}" is ${type}, not MySQL or MariaDB. ${ADVICE}`);
  }
  // Breakwater's own pools are mysql2's, and the two packages return JSON columns in different forms.
  if (usesOldMysqlPackage(found)) {
    throw new Error(
      `The data source "${name}" uses the mysql package, and Breakwater needs mysql2. Install ` +
        "mysql2, and add connectorPackage: 'mysql2' to the data source's options.",
    );
  }
  return found;
}
