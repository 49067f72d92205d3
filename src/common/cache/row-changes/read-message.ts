import { types } from 'node:util';
import { readCanal } from './canal.js';
import { type Change, NOTHING, objectOf, placeOf, unreadable } from './change.js';
import { readDebezium } from './debezium.js';
import { readMaxwell } from './maxwell.js';

/** Strings are matched too, so that digits inside them are passed over. */
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MAY_BE_ROUNDED = /^-?\d{16,}$/;

/** What a message says. It never throws. */
export function readMessage(message: unknown): Change {
  try {
    const parsed = parse(message);
    // A tombstone follows a delete, which has been reported already.
    if (parsed === null) return NOTHING;
    const json = objectOf(parsed);
    const change = readDebezium(json) ?? readCanal(json) ?? readMaxwell(json);
    // A bare row may have a column named `table`, so that name alone is not believed.
    const place = placeOf(json.database, json.table);
    const fault = 'it is not in the format of Canal, Debezium or Maxwell';
    return change ?? unreadable(fault, place.database && place.table ? place : undefined);
  } catch {
    return unreadable('it is not JSON');
  }
}

function parse(message: unknown): unknown {
  const text = types.isUint8Array(message) ? new TextDecoder().decode(message) : message;
  if (typeof text !== 'string') return text;
  // A broker that has no null body carries a tombstone as an empty one.
  if (text === '') return null;
  // This comes first since it throws for broken text, on which the pattern could take very long.
  const parsed: unknown = JSON.parse(text);
  if (!/\d{16}/.test(text)) return parsed;
  const quote = (token: string) => (MAY_BE_ROUNDED.test(token) ? `"${token}"` : token);
  return JSON.parse(text.replace(STRING_OR_NUMBER, quote));
}
