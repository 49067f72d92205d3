import type { ConnectionOptions } from 'mysql2';
import type { DataSource } from 'typeorm';
import type { MysqlDataSourceOptions } from 'typeorm/driver/mysql/MysqlDataSourceOptions.js';
import { parseDatabaseUrl } from '../../database/index.js';

interface OptionsBuilder {
  createConnectionOptions(options: MysqlDataSourceOptions, credentials: object): ConnectionOptions;
}

/** The mysql2 options that TypeORM itself connects with: to the primary, or else to `url`. */
export function connectionOptionsOf(dataSource: DataSource, url?: string): ConnectionOptions {
  const options = dataSource.options as MysqlDataSourceOptions;
  const builder = dataSource.driver as unknown as OptionsBuilder;
  if (!url) return builder.createConnectionOptions(options, options.replication?.master ?? options);
  const { ssl, allowPublicKeyRetrieval, ...address } = parseDatabaseUrl(url);
  const connection = builder.createConnectionOptions(options, address);
  return { ...connection, ssl: ssl ?? connection.ssl, allowPublicKeyRetrieval };
}
