// The forms of values that the tools share. Each function returns `undefined` for any other form.
import type { Value } from './change.js';

/** As the binlog has it: a number, or a string beyond 2^53. */
export function integerOf(value: unknown): Value | undefined {
  // A larger number was rounded when its JSON was parsed.
  if (typeof value === 'number') return Number.isSafeInteger(value) ? { value } : undefined;
  const digits = typeof value === 'bigint' ? String(value) : value;
  if (typeof digits !== 'string' || !/^-?\d{1,255}$/.test(digits)) return undefined;
  return { value: Number.isSafeInteger(Number(digits)) ? Number(digits) : String(BigInt(digits)) };
}

export function textOf(value: unknown): Value | undefined {
  // The replacement character shows that something decoded the text with the wrong character set.
  return typeof value === 'string' && !value.includes('\uFFFD') ? { value } : undefined;
}

export function bufferOf(value: unknown, encoding: 'base64' | 'latin1'): Buffer | undefined {
  if (typeof value !== 'string') return undefined;
  const bytes = Buffer.from(value, encoding);
  // Node skips or truncates the characters that the encoding lacks, and does not throw.
  return bytes.toString(encoding) === value ? bytes : undefined;
}

export function bytesOf(value: unknown, encoding: 'base64' | 'latin1'): Value | undefined {
  const bytes = bufferOf(value, encoding);
  // A BINARY value may have lost its trailing zeros, and the catalog lacks the column's length.
  return bytes && { value: bytes, isOnlyComparable: true };
}
