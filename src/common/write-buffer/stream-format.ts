// A stream entry has one field, named for the format's version, since the Redis client spends more
// on each string than on its bytes. Its value is a record: the time as a double, the owner and the
// key, each after a byte for its length, and then the body. A later format changes only the body.
import { pack } from 'msgpackr';
import { fitsAsId } from './address.js';
import type { Entry } from './entry.js';

const TIME_BYTES = 8;
const LENGTH_BYTES = 4;

/** The entries' records as one argument for a script, each after its length. */
export function packRecords(entries: readonly Entry[]): Buffer {
  const packed = Buffer.allocUnsafe(entries.reduce((sum, entry) => sum + mostBytesOf(entry), 0));
  let end = 0;
  const addId = (id: string) => {
    const length = packed.write(id, end + 1);
    end = packed.writeUInt8(length, end) + length;
  };
  for (const { acceptedAt, owner, key, body } of entries) {
    const start = end;
    end = packed.writeDoubleBE(acceptedAt, start + LENGTH_BYTES);
    addId(owner);
    addId(key);
    packed.set(body, end);
    end += body.length;
    packed.writeUInt32BE(end - start - LENGTH_BYTES, start);
  }
  return packed.subarray(0, end);
}

/** UTF-8 takes up to three bytes for each unit of a string's length. */
function mostBytesOf({ owner, key, body }: Entry): number {
  return LENGTH_BYTES + TIME_BYTES + 2 + 3 * (owner.length + key.length) + body.length;
}

/** An entry of any other shape keeps all of its fields as its body, under no version. */
export function parseEntry(fields: readonly Buffer[]): Entry {
  const entry = fields.length === 2 ? parseRecord(fields[0]!.toString(), fields[1]!) : undefined;
  return entry ?? { version: '', owner: '', key: '', acceptedAt: 0, body: pack(fields) };
}

function parseRecord(version: string, record: Buffer): Entry | undefined {
  const ownerEnd = TIME_BYTES + 1 + (record[TIME_BYTES] ?? 0);
  const keyEnd = ownerEnd + 1 + (record[ownerEnd] ?? 0);
  if (keyEnd > record.length) return undefined;
  const acceptedAt = record.readDoubleBE();
  const owner = record.toString('utf8', TIME_BYTES + 1, ownerEnd);
  const key = record.toString('utf8', ownerEnd + 1, keyEnd);
  const isTime = Number.isSafeInteger(acceptedAt) && acceptedAt >= 0;
  if (!isTime || !fitsAsId(version) || !fitsAsId(owner) || !fitsAsId(key)) return undefined;
  return { version, owner, key, acceptedAt, body: record.subarray(keyEnd) };
}
