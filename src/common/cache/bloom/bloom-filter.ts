import { hashText } from '../support/hash.js';

/** Together these give 1% false positives at capacity. */
const BITS_PER_ID = 9.6;
const PROBES = 7;
const SECOND_SEED = 0x2545f491;

/** A set that may claim an id it was never given, and never denies one that it was. */
export class BloomFilter {
  /** About how many different ids it holds. */
  count = 0;
  private readonly bits: Uint8Array;

  constructor(readonly capacity: number) {
    this.bits = new Uint8Array(Math.ceil((capacity * BITS_PER_ID) / 8));
  }

  get bytes(): number {
    return this.bits.length;
  }

  add(id: string): void {
    if (!this.probe(id, true)) this.count++;
  }

  mayHold(id: string): boolean {
    return this.probe(id, false);
  }

  /** Returns whether all of the id's bits were set before this call. */
  private probe(id: string, sets: boolean): boolean {
    const { bits } = this;
    const size = bits.length * 8;
    const step = hashText(id, SECOND_SEED) % size;
    let bit = hashText(id) % size;
    let wereSet = true;
    for (let probe = 0; probe < PROBES; probe++, bit = (bit + step + probe) % size) {
      const byte = bits[bit >>> 3] ?? 0;
      const mask = 1 << (bit & 7);
      if (byte & mask) continue;
      if (!sets) return false;
      bits[bit >>> 3] = byte | mask;
      wereSet = false;
    }
    return wereSet;
  }
}
