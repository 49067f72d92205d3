import type { Database } from '../database/index.js';
import { withTimeout } from '../lifecycle/index.js';
import type { DeadLetterTable, Rejection } from './dead-letter-table.js';
import type { DrainMethod } from './drains.decorator.js';
import { decodeEntry, type Entry } from './entry.js';
import { refusalOf } from './refusal.js';

/** A drain method that never returns would otherwise keep the fleet's lock for ever. */
const DRAIN_METHOD_LIMIT_MS = 30_000;
const UNREADABLE = 'This version cannot read the entry.';

/** Takes entries into MySQL: through the drain method, or failing that as dead letters. */
export class EntryWriter<Item> {
  constructor(
    private readonly bufferName: string,
    private readonly drain: DrainMethod<Item>,
    private readonly database: Database,
    private readonly deadLetters: DeadLetterTable,
  ) {}

  /** Once this resolves, MySQL has every entry, as a row or as one of the letters returned. */
  async write(entries: readonly Entry[]): Promise<Rejection[]> {
    const rejections = await this.storeOrSplit(entries);
    await this.deadLetters.add(this.bufferName, rejections);
    return rejections;
  }

  /** Stores all of the entries or none, in the current transaction if there is one. */
  store(entries: readonly Entry[]): Promise<void> {
    return this.database.transaction(async () => {
      // Decoded for each attempt, since the method may change what it is given.
      const writes = entries.map((entry) => decodeEntry<Item>(entry) ?? unreadable());
      const timedOut = () => new Error(`The drain method of "${this.bufferName}" timed out.`);
      await withTimeout(Promise.resolve(this.drain(writes)), DRAIN_METHOD_LIMIT_MS, timedOut);
      await this.deadLetters.clear(this.bufferName, entries);
    });
  }

  /** Halves a batch that is refused, until each entry at fault stands alone. */
  private async storeOrSplit(entries: readonly Entry[]): Promise<Rejection[]> {
    try {
      await this.store(entries);
      return [];
    } catch (error) {
      const reason = error instanceof UnreadableEntry ? UNREADABLE : refusalOf(error);
      if (reason === undefined) throw error;
      if (entries.length === 1) return [{ entry: entries[0]!, reason }];
    }
    const middle = entries.length >> 1;
    return [
      ...(await this.storeOrSplit(entries.slice(0, middle))),
      ...(await this.storeOrSplit(entries.slice(middle))),
    ];
  }
}

class UnreadableEntry extends Error {}

function unreadable(): never {
  throw new UnreadableEntry(UNREADABLE);
}
