import { setTimeout as sleep } from 'node:timers/promises';
import type { DatabaseAdapter } from '../database/index.js';
import { withTimeout } from '../lifecycle/index.js';
import type { DeadLetterTable } from './dead-letter-table.js';
import type { WriteBuffer } from './define-write-buffer.js';
import type { DrainMethod } from './drains.decorator.js';
import type { EntryCodec } from './entry-codec.js';
import type { Entry } from './entry.js';
import { DrainTimeoutError, type Failure, failureOf } from './failure.js';
import type { Attempts } from './triage.js';

/** How long triage waits for a temporary fault to clear. */
const PAUSE_MS = 500;
/** The fraction of `drainTimeout` that an attempt with `shortTimeout` gets. */
const SHORT_TIMEOUT_SHARE = 0.1;
/** Thrown to roll a dry run back. */
const DRY_RUN_PASSED = new Error('The dry run has passed.');

export interface AttemptServices {
  readonly database: DatabaseAdapter;
  readonly deadLetters: DeadLetterTable;
  readonly codec: EntryCodec;
}

/** Calls a buffer's drain method: in a transaction, and for a limited time. */
export class DrainAttempts<Item> implements Attempts<Entry> {
  constructor(
    private readonly buffer: WriteBuffer<Item>,
    private readonly drain: DrainMethod<Item>,
    private readonly services: AttemptServices,
  ) {}

  /** Stores the entry in the caller's transaction. `drainTimeout` does not apply there. */
  join(entry: Entry): Promise<void> {
    return this.inTransaction(() => this.drainAndClear([entry]));
  }

  async store(
    entries: readonly Entry[],
    options?: { shortTimeout: boolean },
  ): Promise<Failure | undefined> {
    const limitMs = this.buffer.drainTimeoutMs * (options?.shortTimeout ? SHORT_TIMEOUT_SHARE : 1);
    let isCommitting = false;
    try {
      await this.inTransaction(async () => {
        isCommitting = false;
        await this.drainWithin(limitMs, entries);
        isCommitting = true;
      });
      return undefined;
    } catch (error) {
      return isCommitting ? { kind: 'commit', error } : failureOf(error);
    }
  }

  dryRun(entry: Entry): Promise<Failure | undefined> {
    return this.inTransaction(async () => {
      await this.drainWithin(this.buffer.drainTimeoutMs, [entry]);
      throw DRY_RUN_PASSED;
    }).catch((error: unknown) => (error === DRY_RUN_PASSED ? undefined : failureOf(error)));
  }

  pause(): Promise<void> {
    return sleep(PAUSE_MS);
  }

  private inTransaction<T>(work: () => Promise<T>): Promise<T> {
    return this.services.database.transaction(work, { isolation: this.buffer.isolation });
  }

  /**
   * A timeout rolls the transaction back, but cannot stop the drain method. So the method runs in a
   * savepoint, which keeps it tied to that transaction until it returns. Any statement that it
   * sends after the timeout then fails, instead of committing by itself.
   */
  private drainWithin(limitMs: number, entries: readonly Entry[]): Promise<void> {
    return withTimeout(
      this.services.database.savepoint(() => this.drainAndClear(entries)),
      limitMs,
      () => new DrainTimeoutError(`The drain method of "${this.buffer.name}" timed out.`),
    );
  }

  private async drainAndClear(entries: readonly Entry[]): Promise<void> {
    // Decode afresh for each attempt, since the drain method may mutate its items.
    await this.drain(entries.map((entry) => this.services.codec.decode<Item>(entry)));
    await this.services.deadLetters.clear(this.buffer.name, entries);
  }
}
