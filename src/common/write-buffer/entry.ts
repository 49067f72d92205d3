import { Packr } from 'msgpackr';
import type { BufferedWrite, WriteBuffer, WriteId } from './define-write-buffer.js';

export const FORMAT_VERSION = '1';

/** The fields of a stream entry, in order. A later format keeps them, and changes only `item`. */
const FIELDS = ['v', 'owner', 'key', 'at', 'item'].join();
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

/** An entry of any other shape keeps all of its fields as its body, under no version. */
export function parseEntry(fields: readonly Buffer[]): Entry {
  const names = fields.filter((_, index) => index % 2 === 0);
  const [version = '', owner = '', key = '', at = ''] = [1, 3, 5, 7].map((index) =>
    fields[index]?.toString(),
  );
  const body = fields[9];
  const isWellFormed =
    names.join() === FIELDS && [version, owner, key].every(fitsAsId) && /^\d{1,14}$/.test(at);
  return body && isWellFormed
    ? { version, owner, key, acceptedAt: Number(at), body }
    : { version: '', owner: '', key: '', acceptedAt: 0, body: packr.pack(fields) };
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

function fitsAsId(text: string): boolean {
  return Buffer.byteLength(text) <= MAX_ID_BYTES;
}
