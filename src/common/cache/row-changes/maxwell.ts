import {
  type Change,
  type Decoder,
  incomplete,
  isObject,
  type Json,
  objectOf,
  placeOf,
  statement,
  unreadable,
} from './change.js';
import { bytesOf, integerOf, textOf } from './values.js';

const decode: Decoder = (kind, value) => {
  if (kind === 'integer') return integerOf(value);
  if (kind === 'bytes') return bytesOf(value, 'base64');
  return kind === 'text' ? textOf(value) : undefined;
};

/** Reads a message of Maxwell. `undefined` if it is not one. */
export function readMaxwell(message: Json): Change | undefined {
  const { type, database, data, old } = message;
  if (typeof type !== 'string' || typeof database !== 'string') return;
  const place = placeOf(database, message.table);
  if (/^(table|database)-(create|alter|drop)$/.test(type)) return statement(place, message.sql);
  const { table } = place;
  if (!table) return incomplete(place);
  // A bootstrap may follow a gap, and does not show the rows or values that went during the gap.
  if (type === 'bootstrap-start' || type === 'bootstrap-complete') {
    return { ...place, table, type: 'unknownRows' };
  }
  if (!isObject(data)) return incomplete(place);

  const subject = { ...place, table, decode };
  switch (type) {
    case 'insert':
    case 'bootstrap-insert':
      return { ...subject, type: 'inserted', rows: [data] };
    case 'delete':
      return { ...subject, type: 'deleted', rows: [data] };
    case 'update': {
      const updates = [{ before: objectOf(old), after: data }];
      return { ...subject, type: 'updated', updates, omitsUnchanged: true };
    }
    default:
      return unreadable('its type is not known', place);
  }
}
