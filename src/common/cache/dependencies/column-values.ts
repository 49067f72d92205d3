import { types } from 'node:util';
import { foldCoversText, foldText } from '../../encoding/index.js';

/** How a column's values are compared. For `other`, no two spellings of a value can be matched. */
export type ColumnKind = 'integer' | 'decimal' | 'text' | 'uuid' | 'bytes' | 'other';

const NUMBER = /^ *[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)? *$/i;

export function kindOfColumn(dataType: string, collation: string | null): ColumnKind {
  if (/^(tiny|small|medium|big)?int$/.test(dataType)) return 'integer';
  if (dataType === 'decimal' || dataType === 'uuid') return dataType;
  if (/^((var)?binary|(tiny|medium|long)?blob)$/.test(dataType)) return 'bytes';
  // Not ENUM, since the binlog's decoder misreads labels that hold a comma or a quote.
  const isText = /^((var)?char|(tiny|medium|long)?text)$/.test(dataType);
  return isText && collation && foldCoversText(collation, '') ? 'text' : 'other';
}

/**
 * One text for all the values that MySQL may hold equal to this one in such a column. `undefined`
 * if the value is not in a form that the column has, as an encoded id or bytes in hex are not.
 */
export function comparableForm(kind: ColumnKind, value: unknown): string | undefined {
  if (kind === 'other') return undefined;
  if (kind === 'bytes') {
    // MySQL pads a BINARY value with zeros, and the binlog leaves them out.
    const hex = types.isUint8Array(value) ? Buffer.from(value).toString('hex') : undefined;
    return hex?.replace(/(00)+$/, '');
  }
  if (kind === 'uuid') {
    const digits = typeof value === 'string' ? value.replaceAll('-', '').toLowerCase() : '';
    return /^[\da-f]{32}$/.test(digits) ? digits : undefined;
  }
  // Integers beyond 2^53 share a form with their neighbours, which only evicts more.
  if (typeof value === 'number' || typeof value === 'bigint') return String(Number(value));
  if (typeof value === 'boolean') return kind === 'integer' ? String(Number(value)) : undefined;
  if (typeof value !== 'string') return undefined;
  if (kind === 'text') return foldText(value);
  return NUMBER.test(value) ? String(Number(value)) : undefined;
}
