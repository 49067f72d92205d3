import type { ColumnKind } from '../dependencies/column-values.js';
import { type Decoder, type Json, objectOf, type Value } from './change.js';
import { bufferOf, bytesOf, integerOf, textOf } from './values.js';

const DECIMAL = 'org.apache.kafka.connect.data.Decimal';
/** Stands for a column that the binlog left out. */
const UNAVAILABLE = '__debezium_unavailable_value';
const PLACEHOLDERS: unknown[] = [UNAVAILABLE, Buffer.from(UNAVAILABLE).toString('base64')];

/** @param schema The envelope's, if the message has one. Only it shows how a value was encoded. */
export function debeziumDecoder(schema: unknown): Decoder {
  const row = fieldsOf(schema).find(({ field }) => field === 'after' || field === 'before');
  const fields = new Map(fieldsOf(row).map((one) => [one.field, one]));
  return (kind, value, column) => {
    if (PLACEHOLDERS.includes(value)) return undefined;
    const field = fields.get(column) ?? {};
    const decoded = decode(kind, value, field);
    // Kafka Connect writes a column's default in place of NULL, unless it is told not to.
    const mayBeNull = field.optional === true && field.default === value;
    return decoded && mayBeNull ? { ...decoded, isOnlyComparable: true } : decoded;
  };
}

function fieldsOf(schema: unknown): Json[] {
  const { fields } = objectOf(schema);
  return Array.isArray(fields) ? fields.map(objectOf) : [];
}

function decode(kind: ColumnKind, value: unknown, field: Json): Value | undefined {
  if (kind === 'integer') return decodeInteger(value, field);
  if (kind === 'text') return textOf(value);
  // Under another `binary.handling.mode` it is a string, and hex cannot be told from base64.
  const isBytes = kind === 'bytes' && field.type === 'bytes' && field.name === undefined;
  return isBytes ? bytesOf(value, 'base64') : undefined;
}

function decodeInteger(value: unknown, field: Json): Value | undefined {
  // A BOOLEAN is a TINYINT, and every value of it but 0 is written as true.
  if (typeof value === 'boolean') return value ? undefined : { value: 0 };
  // `bigint.unsigned.handling.mode=precise` gives up to 12 characters of base64, which may all be
  // digits. A longer string is a large number that was quoted so that parsing would not round it.
  if (typeof value === 'string' && value.length <= 12) return decodeDecimal(value, field);
  const integer = integerOf(value);
  // In the default mode, a BIGINT UNSIGNED of 2^63 or more wraps around to a negative number.
  const isNarrow = field.type === 'int8' || field.type === 'int16' || field.type === 'int32';
  return Number(integer?.value) < 0 && !isNarrow ? undefined : integer;
}

/** Kafka Connect's decimal is its digits as one big-endian integer, in two's complement. */
function decodeDecimal(value: string, field: Json): Value | undefined {
  if (field.name !== DECIMAL || objectOf(field.parameters).scale !== '0') return undefined;
  const bytes = bufferOf(value, 'base64');
  if (!bytes?.length) return undefined;
  return integerOf(BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString('hex')}`)));
}
