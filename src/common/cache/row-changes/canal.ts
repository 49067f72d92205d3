import {
  type Change,
  type Decoder,
  incomplete,
  isObject,
  type Json,
  NOTHING,
  objectOf,
  placeOf,
  statement,
  unreadable,
} from './change.js';
import { bytesOf, integerOf, textOf } from './values.js';

/** `java.sql.Types.BLOB`, which marks the columns that Canal wrote with one character for each byte. */
const BLOB = 2004;

/** Reads a flat message of Canal. `undefined` if it is not one. */
export function readCanal(message: Json): Change | undefined {
  const { type, isDdl, data, old, sql } = message;
  if (typeof type !== 'string' || (typeof isDdl !== 'boolean' && !Array.isArray(data))) return;
  const place = placeOf(message.database, message.table);
  const rows: unknown[] = Array.isArray(data) ? data : [];
  // A write that was logged as a statement has `sql` and no rows, but is not marked as DDL.
  if (isDdl === true || (sql && rows.length === 0)) return statement(place, sql);
  if (type === 'MHEARTBEAT' || type === 'GTID') return NOTHING;
  const { table } = place;
  if (!table || rows.length === 0 || !rows.every(isObject)) return incomplete(place);

  const subject = { ...place, table, decode: decoderFor(objectOf(message.sqlType)) };
  if (type === 'INSERT') return { ...subject, type: 'inserted', rows };
  if (type === 'DELETE') return { ...subject, type: 'deleted', rows };
  if (type !== 'UPDATE') return unreadable('its type is not known', place);
  // The two lists are paired by position, which means nothing if their lengths differ.
  const olds: unknown[] = Array.isArray(old) && old.length === rows.length ? old : [];
  const updates = rows.map((after, index) => ({ before: objectOf(olds[index]), after }));
  return { ...subject, type: 'updated', updates, omitsUnchanged: true };
}

/** Canal writes every value as a string. */
function decoderFor(sqlTypes: Json): Decoder {
  return (kind, value, column) => {
    if (kind === 'integer') return integerOf(value);
    if (sqlTypes[column] === BLOB) return kind === 'bytes' ? bytesOf(value, 'latin1') : undefined;
    return kind === 'text' ? textOf(value) : undefined;
  };
}
