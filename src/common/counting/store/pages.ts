import type { DatabaseAdapter } from '../../database/index.js';
import { groupBy } from '../../lists/index.js';

export const ROWS_PER_STATEMENT = 3_000;

/** How the primary key of every table with a row for each key begins. */
export interface Row {
  readonly name: string;
  /** The key, as bytes, so that no collation or character set makes two keys one. */
  readonly item: Buffer;
}

export const BEFORE_ALL_ROWS: Row = { name: '', item: Buffer.alloc(0) };

export const toBytes = (keys: readonly string[]) => keys.map((key) => Buffer.from(key));

/**
 * Reads a table in primary-key order, and yields groups of rows that have the same `name`.
 * @param start Where to begin, with a field for each column of the primary key, in order.
 */
export async function* pages<Found extends Row>(
  database: DatabaseAdapter,
  table: string,
  start: Partial<Found>,
  size = ROWS_PER_STATEMENT,
): AsyncGenerator<[name: string, rows: Found[]]> {
  const columns = Object.keys(start) as (keyof Found & string)[];
  const isAfter = columns.reduceRight(
    (rest, column) => `${column} > ? OR (${column} = ? AND (${rest}))`,
    'FALSE',
  );
  const sql = `SELECT * FROM ${table} WHERE ${isAfter} ORDER BY ${columns.join(', ')} LIMIT ?`;
  let after: Partial<Found> | undefined = start;
  while (after) {
    const last: Partial<Found> = after;
    const cursor = columns.flatMap((column) => [last[column], last[column]]);
    const rows = await database.background(() => database.query<Found>(sql, [...cursor, size]));
    yield* groupBy(rows, ({ name }) => name);
    after = rows[size - 1];
  }
}
