// Turns a message's rows into rows as the binlog has them. A column whose value is not certain is
// left out, for which `Changes` evicts every entry that depends on that column.
import type { Table } from '../dependencies/catalog.js';
import { listOf, type TableRow } from '../dependencies/dependency.js';
import type { Decoder, Json } from './change.js';

export interface Image {
  /** Its values have the right tags. */
  readonly comparable: TableRow;
  /** Its values are the binlog's. */
  readonly exact: TableRow;
}

/** @param table `undefined` if no cache follows it, as with the parent of a foreign key. */
export function imageOf(row: Json, table: Table | undefined, decode: Decoder): Image {
  if (!table) {
    // The images are only compared with each other, so any form will do if it is not rounded.
    const isRounded = (value: unknown) =>
      typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
    const entries = Object.entries(row).filter(([, value]) => !isRounded(value));
    return { comparable: Object.fromEntries(entries), exact: {} };
  }
  const spellings = spellingsIn(row);
  const comparable: Record<string, unknown> = {};
  const exact: Record<string, unknown> = {};
  for (const { name, kind } of table.columns) {
    const spelling = spellings.get(name.toLowerCase());
    // Not even NULL is certain in a column of another kind: a zero date may be written as NULL.
    if (spelling === undefined || kind === 'other') continue;
    const value = row[spelling];
    const decoded = value === null ? { value } : decode(kind, value, spelling);
    if (!decoded) continue;
    comparable[name] = decoded.value;
    if (!decoded.isOnlyComparable) exact[name] = decoded.value;
  }
  return { comparable, exact };
}

/**
 * The row before an update, from the old values of the columns that changed. In a minimal row image
 * a changed column has no old value either, so there the other columns stay unknown.
 */
export function withUnchanged(old: Json, after: Json, table: Table | undefined): Json {
  const spellings = spellingsIn(after);
  const lacksColumns = table?.columns.some(({ name }) => !spellings.has(name.toLowerCase()));
  return lacksColumns || Object.keys(old).length === 0 ? old : { ...after, ...old };
}

/** Makes a `table.key` function throw if it looks at a column that was left out. */
export function refusingToGuess(keysOf: (row: TableRow) => unknown, table: Table | undefined) {
  return (row: TableRow): unknown[] => {
    // The traps only take note, since the function might catch an error and return a wrong key.
    let hasGuessed = false;
    const note = (name: string | symbol) => {
      hasGuessed ||= typeof name === 'string' && !(name in row);
      return name;
    };
    const watched = new Proxy(row, {
      get: (_, name): unknown => Reflect.get(row, note(name)),
      has: (_, name) => Reflect.has(row, note(name)),
      getOwnPropertyDescriptor: (_, name) => Reflect.getOwnPropertyDescriptor(row, note(name)),
      ownKeys() {
        hasGuessed ||= !table?.columns.every(({ name }) => name in row);
        return Reflect.ownKeys(row);
      },
    });
    const keys = listOf(keysOf(watched));
    if (hasGuessed) throw new Error('The key depends on a value that is not certain.');
    return keys;
  };
}

/** MySQL ignores the case of a column's name. */
function spellingsIn(row: Json): Map<string, string> {
  return new Map(Object.keys(row).map((name) => [name.toLowerCase(), name]));
}
