import type { ColumnKind } from '../dependencies/column-values.js';

export type Json = Readonly<Record<string, unknown>>;

/** Where a change happened. Either name is left out if the message does not show it. */
export interface Place {
  readonly database?: string;
  readonly table?: string;
}

export interface Value {
  readonly value: unknown;
  /** It has the right tag, but the binlog may have it in another form, so `table.key` cannot use it. */
  readonly isOnlyComparable?: boolean;
}

/** Turns a tool's value, which is not NULL, into the binlog's. `undefined` if that is not certain. */
export type Decoder = (kind: ColumnKind, value: unknown, column: string) => Value | undefined;

export type Rows = Place & { readonly table: string; readonly decode: Decoder } & (
    | { readonly type: 'inserted'; readonly rows: readonly Json[] }
    | { readonly type: 'deleted'; readonly rows: readonly Json[]; readonly mayBeUpdate?: boolean }
    | {
        readonly type: 'updated';
        readonly updates: readonly { readonly before: Json; readonly after: Json }[];
        /** `before` has only the columns that changed. */
        readonly omitsUnchanged: boolean;
      }
  );

/** A fixed list, so that the log holds nothing of a message, and each fault is logged only once. */
export type Fault =
  | 'it is not JSON'
  | 'it is not in the format of Canal, Debezium or Maxwell'
  | 'its type is not known'
  | 'its table, rows or statement are missing';

/** What one message says, whichever tool wrote it. */
export type Change =
  | Rows
  | (Place & { readonly type: 'unknownRows'; readonly table: string })
  | (Place & { readonly type: 'statement'; readonly sql: string })
  | (Place & { readonly type: 'unreadable'; readonly fault: Fault })
  | (Place & { readonly type: 'nothing' });

export const NOTHING: Change = { type: 'nothing' };

export const unreadable = (fault: Fault, place?: Place): Change => ({
  ...place,
  type: 'unreadable',
  fault,
});

export const incomplete = (place: Place) =>
  unreadable('its table, rows or statement are missing', place);

export function statement(place: Place, sql: unknown): Change {
  return typeof sql === 'string' && sql ? { ...place, type: 'statement', sql } : incomplete(place);
}

export function placeOf(database: unknown, table: unknown): Place {
  const nameOf = (name: unknown) => (typeof name === 'string' && name ? name : undefined);
  return { database: nameOf(database), table: nameOf(table) };
}

export function isObject(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An empty object in place of anything else, in which every field then reads as missing. */
export const objectOf = (value: unknown): Json => (isObject(value) ? value : {});
