import { hash } from 'node:crypto';
import { isMissingKey, keyId } from '../encoding/index.js';
import type { WriteBuffer, WriteId } from './define-write-buffer.js';

const MAX_ID_BYTES = 255;
/** Begins each id that is not the key's own text. Unicode keeps this character out of real text. */
const MARK = '\uffff';
/** UTF-8 cannot carry half a surrogate pair. */
const NEEDS_MARK = /^\uffff|\p{Surrogate}/u;

/** Where an item is looked up: the ids of its owner and its key. */
export interface Address {
  readonly owner: string;
  readonly key: string;
}

export function addressOf<Item>(buffer: WriteBuffer<Item>, item: Item): Address {
  return { owner: toId(buffer.owner(item), buffer.name), key: toId(buffer.key(item), buffer.name) };
}

/**
 * Two keys have one id if `keyId` holds them equal. Numbers and text that fit are their own ids,
 * even where `keyId` would quote or hash them, because stored entries and letters are filed so.
 */
export function toId(key: WriteId, bufferName: string): string {
  if (isMissingKey(key)) {
    throw new TypeError(
      `The key and owner of write buffer "${bufferName}" cannot be undefined, null or NaN. Is a field of the item missing?`,
    );
  }
  if (typeof key === 'number') return String(key);
  const text = typeof key === 'bigint' ? String(key) : key;
  if (typeof text === 'string' && fitsAsId(text) && !NEEDS_MARK.test(text)) return text;
  const id = keyId(key);
  return MARK + (fitsAsId(MARK + id) ? id : `~#${hash('sha256', id, 'base64url')}`);
}

/** An id as people see it. */
export function showId(id: string): string {
  return id.startsWith(MARK) ? id.slice(MARK.length) : id;
}

export function fitsAsId(text: string): boolean {
  return text.length * 3 <= MAX_ID_BYTES || Buffer.byteLength(text) <= MAX_ID_BYTES;
}
