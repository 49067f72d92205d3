import { Packr } from 'msgpackr';
import type { BufferedWrite, WriteBuffer, WriteId } from './define-write-buffer.js';

export const FORMAT_VERSION = '1';

const MAX_ID_BYTES = 255;
const MAX_ITEM_BYTES = 64 * 1024;

// With `useRecords: false`, a Map would come back as an object.
const packr = new Packr({ moreTypes: true });

export interface Address {
  readonly owner: string;
  readonly key: string;
}

/** An item as Redis and the dead-letter table hold it. */
export interface Entry extends Address {
  readonly version: string;
  /** Milliseconds since 1970. */
  readonly acceptedAt: number;
  readonly body: Buffer;
}

export function addressOf<Item>(buffer: WriteBuffer<Item>, item: Item): Address {
  return { owner: toId(buffer.owner(item), buffer.name), key: toId(buffer.key(item), buffer.name) };
}

export function toId(id: WriteId, bufferName: string): string {
  const text = String(id);
  if (['number', 'string', 'bigint'].includes(typeof id) && fitsAsId(text)) return text;
  throw new TypeError(
    `The key and owner of write buffer "${bufferName}" must be numbers, or text of up to ${MAX_ID_BYTES} bytes.`,
  );
}

export function createEntry<Item>(buffer: WriteBuffer<Item>, item: Item): Entry {
  const { owner, key } = addressOf(buffer, item);
  const body = packr.pack(item);
  if (body.length > MAX_ITEM_BYTES) {
    throw new RangeError(`An item of write buffer "${buffer.name}" must fit in 64 KiB.`);
  }
  return { version: FORMAT_VERSION, owner, key, acceptedAt: Date.now(), body };
}

/** `undefined` for an entry that this version cannot read. */
export function decodeEntry<Item>(entry: Entry): BufferedWrite<Item> | undefined {
  if (entry.version !== FORMAT_VERSION) return undefined;
  try {
    return { item: packr.unpack(entry.body) as Item, acceptedAt: new Date(entry.acceptedAt) };
  } catch {
    return undefined;
  }
}

export function fitsAsId(text: string): boolean {
  return text.length * 3 <= MAX_ID_BYTES || Buffer.byteLength(text) <= MAX_ID_BYTES;
}
