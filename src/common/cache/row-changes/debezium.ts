import {
  type Change,
  incomplete,
  isObject,
  type Json,
  NOTHING,
  objectOf,
  placeOf,
  statement,
  unreadable,
} from './change.js';
import { debeziumDecoder } from './debezium-values.js';

/** The values of `source.snapshot` on the first and last rows of a snapshot, or of a table in it. */
const SNAPSHOT_EDGE = /^(first|last)/;

/** Reads a message of Debezium, with or without its schema. `undefined` if it is not one. */
export function readDebezium(message: Json): Change | undefined {
  const isEnvelope = Object.keys(message).every((key) => key === 'schema' || key === 'payload');
  if (isEnvelope && message.payload === null) return NOTHING;
  const payload = isEnvelope ? objectOf(message.payload) : message;
  if (isHeartbeat(payload) || isTransactionMarker(payload)) return NOTHING;
  const source = objectOf(payload.source);
  if ('ddl' in payload && 'databaseName' in payload) {
    return statement(placeOf(payload.databaseName, source.table), payload.ddl);
  }
  if (!('op' in payload) || !isObject(payload.source)) return;

  const { op, before, after } = payload;
  const place = placeOf(source.db, source.table);
  const { table } = place;
  if (!table) return incomplete(place);
  // A snapshot may follow a gap, and does not show the rows or values that went during the gap.
  const isEdge = typeof source.snapshot === 'string' && SNAPSHOT_EDGE.test(source.snapshot);
  if (op === 't' || isEdge) return { ...place, table, type: 'unknownRows' };
  const row = op === 'd' ? before : after;
  if (!isObject(row)) return incomplete(place);

  const subject = { ...place, table, decode: debeziumDecoder(message.schema) };
  switch (op) {
    case 'c':
    case 'r':
      return { ...subject, type: 'inserted', rows: [row] };
    case 'd':
      // A change of the primary key comes as a delete and a create.
      return { ...subject, type: 'deleted', rows: [row], mayBeUpdate: true };
    case 'u': {
      const updates = [{ before: objectOf(before), after: row }];
      return { ...subject, type: 'updated', updates, omitsUnchanged: false };
    }
    default:
      return unreadable('its type is not known', place);
  }
}

function isHeartbeat(payload: Json): boolean {
  return 'ts_ms' in payload && Object.keys(payload).every((key) => /^ts_[mun]s$/.test(key));
}

function isTransactionMarker(payload: Json): boolean {
  const { status, id } = payload;
  const isKnown = (key: string) => /^(status|id|event_count|data_collections|ts_[mun]s)$/.test(key);
  const isEdge = status === 'BEGIN' || status === 'END';
  return isEdge && typeof id === 'string' && Object.keys(payload).every(isKnown);
}
