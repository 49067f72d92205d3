import type { LogPosition } from '../invalidation/invalidation-log.js';

/** What a value that has tags carries. It is valid unless one of them was evicted after `validAt`. */
export interface Stamp {
  /** The entry's own. Those that every entry of its cache has are in the cache's definition. */
  readonly tags: readonly string[];
  /** At first, the position of the invalidation log when the value's load began. */
  readonly validAt: LogPosition;
  /** Stands for the definition and the schema that the tags come from, either of which may change. */
  readonly rules: string;
}

/** MessagePack never uses this byte, so no value begins with it. */
const STAMPED = 0xc1;
const END_OF_STAMP = 0x0a;

/** The bytes that L2 stores: the stamp as a line of JSON, and then the value. */
export function withStamp(value: Buffer, stamp: Stamp | undefined): Buffer {
  if (!stamp) return value;
  return Buffer.concat([Buffer.of(STAMPED), Buffer.from(`${JSON.stringify(stamp)}\n`), value]);
}

export function splitStamp(stored: Buffer): { value: Buffer; stamp?: Stamp } {
  if (stored[0] !== STAMPED) return { value: stored };
  const end = stored.indexOf(END_OF_STAMP);
  const stamp = JSON.parse(stored.toString('utf8', 1, end)) as Stamp;
  return { value: stored.subarray(end + 1), stamp };
}
