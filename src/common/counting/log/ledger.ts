import { chunks } from '../../lists/index.js';
import { addTo, type Entry } from '../cells.js';

export type LogRecord =
  /** These were acknowledged. */
  | { readonly add: readonly Entry[] }
  /** All that is open becomes the next flushes, of at most this many entries each. */
  | { readonly seal: number }
  /** MySQL has every flush up to this number. */
  | { readonly covered: number };

/**
 * What a writer has acknowledged and MySQL may lack. It follows from the log's records alone, so
 * whoever replays them gives each flush the same number and the same content.
 */
export class Ledger {
  /** Increments that belong to no flush yet. */
  readonly open = new Map<string, number>();
  /** The flushes after `covered`, in order. */
  readonly flushes: (readonly Entry[])[] = [];
  covered = 0;
  /** How many entries `flushes` hold. */
  sealedEntries = 0;

  /** The number of the newest flush. */
  get last(): number {
    return this.covered + this.flushes.length;
  }

  get isEmpty(): boolean {
    return this.open.size === 0 && this.flushes.length === 0;
  }

  flush(number: number): readonly Entry[] | undefined {
    return this.flushes[number - this.covered - 1];
  }

  apply(record: LogRecord): void {
    if ('add' in record) {
      for (const [cell, amount] of record.add) addTo(this.open, cell, amount);
    } else if ('seal' in record) {
      this.flushes.push(...chunks([...this.open], record.seal));
      this.sealedEntries += this.open.size;
      this.open.clear();
    } else if (record.covered > this.covered) {
      for (const { length } of this.flushes.splice(0, record.covered - this.covered)) {
        this.sealedEntries -= length;
      }
      this.covered = record.covered;
    }
  }

  /** The fewest records that give this ledger again. */
  snapshot(): LogRecord[] {
    return [
      { covered: this.covered },
      ...this.flushes.flatMap((add) => [{ add }, { seal: add.length }]),
      { add: [...this.open] },
    ];
  }
}
