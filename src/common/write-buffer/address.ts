import { hash } from 'node:crypto';
import { isMissingKey, keyId } from '../encoding/index.js';
import type { WriteBuffer, WriteId } from './define-write-buffer.js';

const MAX_ID_BYTES = 255;
/** Prefixes each id that is not simply the key's text. U+FFFF does not occur in normal text. */
const ESCAPE = '\uffff';
/** Text that would look escaped already, or has a lone surrogate, which UTF-8 cannot encode. */
const NEEDS_ESCAPE = /^\uffff|\p{Surrogate}/u;

/** Identifies an item within its buffer: its owner and its key, each converted by `toId`. */
export interface Address {
  readonly owner: string;
  readonly key: string;
}

export function addressOf<Item>(buffer: WriteBuffer<Item>, item: Item): Address {
  return { owner: toId(buffer.owner(item), buffer.name), key: toId(buffer.key(item), buffer.name) };
}

/**
 * Converts an owner or a key to the text that Redis and MySQL store. Keys that `keyId` treats as
 * equal get the same id. A number or short text is used as it is, even where `keyId` would quote or
 * hash it, because existing entries and dead letters are stored under those ids.
 */
export function toId(key: WriteId, bufferName: string): string {
  if (isMissingKey(key)) {
    throw new TypeError(
      `The key and owner of write buffer "${bufferName}" cannot be undefined, null or NaN. Is a field of the item missing?`,
    );
  }
  if (typeof key === 'number') return String(key);
  const text = typeof key === 'bigint' ? String(key) : key;
  if (typeof text === 'string' && fitsAsId(text) && !NEEDS_ESCAPE.test(text)) return text;
  const id = keyId(key);
  return ESCAPE + (fitsAsId(ESCAPE + id) ? id : `~#${hash('sha256', id, 'base64url')}`);
}

/** The id without its escape character, for display. */
export function showId(id: string): string {
  return id.startsWith(ESCAPE) ? id.slice(ESCAPE.length) : id;
}

export function fitsAsId(text: string): boolean {
  return text.length * 3 <= MAX_ID_BYTES || Buffer.byteLength(text) <= MAX_ID_BYTES;
}
