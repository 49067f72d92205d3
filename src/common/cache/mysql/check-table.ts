import type { Database } from '../../database/index.js';
import type { FollowedCache } from '../followed-tables.js';

export function columnsOf(database: Database, table: string) {
  return database.query<{ name: string; type: string; indexed: string }>(
    `SELECT column_name AS name, data_type AS type, column_key AS indexed
     FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ?`,
    [table],
  );
}

/**
 * Refuses a wrong table or column. It would cause no error later: the binlog would just never evict
 * the cache.
 */
export async function checkTable(database: Database, { cache, table }: FollowedCache) {
  const columns = await columnsOf(database, table.name);
  const fault = (text: string) => new Error(`The cache "${cache}" ${text}`);
  if (columns.length === 0) {
    throw fault(`names the table "${table.name}", which does not exist. Correct table.name.`);
  }
  if (typeof table.key !== 'string') return;
  const column = columns.find(({ name }) => name === table.key);
  if (!column) {
    const names = columns.map(({ name }) => name).join(', ');
    throw fault(`names the column "${table.key}". Set table.key to one of: ${names}.`);
  }
  if (table.bloom && !(/^(tiny|small|medium|big)?int$/.test(column.type) && column.indexed)) {
    throw fault('has bloom on, which needs an integer column with an index. Turn table.bloom off.');
  }
}
