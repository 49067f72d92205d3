import type { BinlogRow } from '../../database/index.js';
import { Tag } from '../tags/tags.js';

/** A row from the binlog, by column name, with a large BIGINT as a string. */
export type TableRow = BinlogRow;

/**
 * The rows that an entry is made of. `'table.column'` maps to a function that returns the values
 * that those rows have in that column: one, a list, or nothing. `table: 'any'` is the whole table.
 */
export type DependsOn<Key, Value> = Readonly<
  Record<string, 'any' | ((value: Value | null, key: Key) => unknown)>
>;

export interface CacheTable<Key> {
  readonly name: string;
  /**
   * The column that holds the key, or a function from a changed row to the keys that it affects.
   * An array is always a list of keys, so a tuple goes inside one.
   */
  readonly key:
    | string
    | ((row: TableRow) => Exclude<Key, readonly unknown[]> | readonly Key[] | null | undefined);
  /** Answers "not found" from memory for ids that no row has. `key` must name an integer column. */
  readonly bloom?: boolean;
  /** Drops the whole cache when a row is deleted, for entries that the row cannot name. */
  readonly dropOnDelete?: boolean;
}

/** One way in which a cache's entries depend on a table, whichever option declared it. */
export type Dependency = { readonly cache: string; readonly table: string } & (
  | {
      readonly on: 'column';
      readonly column: string;
      readonly valuesOf: (value: unknown, key: unknown) => unknown;
    }
  | { readonly on: 'keys'; readonly keysOf: (row: TableRow) => unknown }
  | { readonly on: 'change' | 'deletion' }
);

export function dependenciesOf(
  cache: string,
  dependsOn: DependsOn<unknown, unknown> = {},
  table?: CacheTable<unknown>,
): Dependency[] {
  const declared = Object.entries(dependsOn).map(([path, valuesOf]): Dependency => {
    const [, name = '', column] = /^([^.]+)(?:\.([^.]+))?$/.exec(path) ?? [];
    if (name && !column && valuesOf === 'any') return { cache, table: name, on: 'change' };
    if (column && typeof valuesOf === 'function') {
      return { cache, table: name, on: 'column', column, valuesOf };
    }
    throw new TypeError(
      `"${path}" in dependsOn of the cache "${cache}" must be written as ` +
        `'table.column': (value, key) => …, or as table: 'any'.`,
    );
  });
  if (!table) return declared;
  const { name, key, dropOnDelete } = table;
  const subject = { cache, table: name };
  declared.push(
    typeof key === 'string'
      ? { ...subject, on: 'column', column: key, valuesOf: (_value, entryKey) => entryKey }
      : { ...subject, on: 'keys', keysOf: key },
  );
  return dropOnDelete ? [...declared, { ...subject, on: 'deletion' }] : declared;
}

/** The tag that every entry with this dependency carries. Evicting it evicts them all. */
export function commonTagOf(dependency: Dependency): string {
  switch (dependency.on) {
    case 'column':
      return Tag.allRows(dependency.table, dependency.column);
    case 'keys':
      return Tag.allKeys(dependency.cache);
    default:
      return Tag[dependency.on](dependency.table);
  }
}

/** A function's result that is one value, a list of them, or nothing. */
export function listOf(result: unknown): unknown[] {
  const list: unknown[] = Array.isArray(result) || result instanceof Set ? [...result] : [result];
  return list.filter((value) => value != null);
}
