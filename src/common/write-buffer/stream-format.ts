// A stream entry has a single field, because the Redis client's cost is mostly per argument and not
// per byte. The field's name is the format's version. Its value is a record: the time of acceptance
// as a double, the owner and the key, each preceded by a length byte, and then the body. A new
// version may change only the body.
import { pack } from 'msgpackr';
import { fitsAsId } from './address.js';
import type { Entry } from './entry.js';

const TIME_BYTES = 8;
const LENGTH_BYTES = 4;

/** Packs the entries' records into one script argument, each preceded by its length. */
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

/** An upper bound: UTF-8 takes at most three bytes for each UTF-16 code unit. */
function mostBytesOf({ owner, key, body }: Entry): number {
  return LENGTH_BYTES + TIME_BYTES + 2 + 3 * (owner.length + key.length) + body.length;
}

/** A malformed entry gets an empty version, and its raw fields as its body, for its dead letter. */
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
