import { chunks } from '../../lists/index.js';
import { addTo, type LogEntry } from '../cells.js';

export type LogRecord =
  /** Increments that were acknowledged. They are "open" until the next `seal` record. */
  | { readonly add: readonly LogEntry[] }
  /** Groups all open increments into the next numbered flushes, of at most this many entries. */
  | { readonly seal: number }
  /** MySQL has every flush up to this number. */
  | { readonly covered: number };

/**
 * The increments that one log writer has acknowledged and that MySQL may still lack. The ledger
 * depends only on the log's records, so any process that replays the log arrives at the same
 * flushes, with the same numbers.
 */
export class Ledger {
  /** Increments that are not yet sealed into a flush, summed by cell. */
  readonly open = new Map<string, number>();
  /** The flushes after `covered`, in order. */
  readonly flushes: (readonly LogEntry[])[] = [];
  /** The number of the last flush that MySQL is known to have. */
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

  flush(number: number): readonly LogEntry[] | undefined {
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

  /** The fewest records that rebuild this ledger when replayed. */
  snapshot(): LogRecord[] {
    return [
      { covered: this.covered },
      ...this.flushes.flatMap((add) => [{ add }, { seal: add.length }]),
      { add: [...this.open] },
    ];
  }
}
