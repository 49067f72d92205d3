const ROWS = 4;
const HIGHEST_COUNT = 15;
const COUNTERS_PER_KEY = 16;
const SAMPLES_PER_KEY = 10;

/**
 * A count-min sketch of how often keys were read. All counts are halved from time to time, so that
 * old reads matter less than recent ones.
 */
export class FrequencySketch {
  /** How many times the counts have been halved. */
  era = 0;
  private readonly counters: Uint8Array;
  private readonly shift: number;
  private readonly period: number;
  private samples = 0;

  constructor(capacity: number) {
    const bits = Math.ceil(Math.log2(Math.max(capacity, 64) * COUNTERS_PER_KEY));
    this.counters = new Uint8Array(2 ** bits);
    this.shift = 32 - bits;
    this.period = capacity * SAMPLES_PER_KEY;
  }

  estimate(hash: number): number {
    let least = HIGHEST_COUNT;
    for (let row = 0; row < ROWS; row++) {
      least = Math.min(least, this.counters[this.slot(hash, row)] ?? 0);
    }
    return least;
  }

  /** Returns false if the count is at its maximum, where it stays until the next halving. */
  record(hash: number): boolean {
    const count = this.estimate(hash);
    if (count === HIGHEST_COUNT) return false;
    // Raising only the lowest counters keeps a scan from inflating the keys that share the others.
    for (let row = 0; row < ROWS; row++) {
      const slot = this.slot(hash, row);
      if (this.counters[slot] === count) this.counters[slot] = count + 1;
    }
    if (++this.samples >= this.period) this.fade();
    return true;
  }

  private slot(hash: number, row: number): number {
    return Math.imul(hash, 0x9e3779b1 + row * 0x3c6ef372) >>> this.shift;
  }

  private fade(): void {
    this.counters.set(this.counters.map((count) => count >> 1));
    this.samples = 0;
    this.era++;
  }
}
