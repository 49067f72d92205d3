import { CACHE_TABLES } from './common/cache/index.js';
import { COUNTER_TABLES } from './common/counting/index.js';
import { REPLICA_TABLES, sqlOfMigrations } from './common/database/index.js';
import { BUFFER_TABLES } from './common/write-buffer/index.js';

/** `counters` is for presences too, and `replicas` for the module's `replicaUrls`. */
export type PatternWithTables = 'cache' | 'counters' | 'write-buffer' | 'replicas';

export const PATTERN_TABLES = new Map([
  ['cache', CACHE_TABLES],
  ['counters', COUNTER_TABLES],
  ['write-buffer', BUFFER_TABLES],
  ['replicas', REPLICA_TABLES],
]);

/**
 * The statements that create these patterns' tables, for an app that runs all DDL from its own
 * migrations. They also record Breakwater's migrations as done, so it then needs no right to run DDL.
 *
 * @example
 * for (const statement of await sqlForTables('cache')) await runner.query(statement);
 */
export async function sqlForTables(...patterns: PatternWithTables[]): Promise<string[]> {
  if (patterns.length === 0 || patterns.some((name) => !PATTERN_TABLES.has(name))) {
    const names = [...PATTERN_TABLES.keys()].join(', ');
    throw new RangeError(`Name one or more of the patterns that have tables: ${names}.`);
  }
  return sqlOfMigrations(
    [...new Set(patterns)].flatMap((name) => PATTERN_TABLES.get(name)!.migrations),
  );
}
