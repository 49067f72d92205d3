import { inEmptyContext } from '../lifecycle/index.js';
import type { DeadLetterRecord } from './dead-letter-table.js';
import type { AttemptServices } from './drain-attempts.js';
import type { Entry } from './entry.js';
import { reasonOf } from './failure.js';
import { type Attempts, triage, type TriageOptions, type TriageResult } from './triage.js';

export type RetryResult =
  { readonly status: 'stored' } | { readonly status: 'failed'; readonly reason: string };

/**
 * Stores entries in MySQL through the drain method, and bad ones as dead letters. It works in an
 * empty async context, because one caller's append can start a drain, and the drain method must not
 * see that caller's tenant or request.
 */
export class EntryWriter {
  constructor(
    private readonly bufferName: string,
    private readonly attempts: Attempts<Entry>,
    private readonly services: Pick<AttemptServices, 'database' | 'deadLetters'>,
  ) {}

  /**
   * Stores entries read from Redis. Unless the result has a `fault`, each is now a row or a dead
   * letter, and can be removed from Redis.
   */
  writeBacklog(
    entries: readonly Entry[],
    options: TriageOptions<Entry>,
  ): Promise<TriageResult<Entry>> {
    const { database } = this.services;
    return inEmptyContext(() => database.background(() => this.write(entries, options)));
  }

  /**
   * Stores entries that skipped Redis, while their callers wait. There is no backlog in which
   * triage could find a control, so every entry is a candidate.
   */
  writeDirect(entries: readonly Entry[]): Promise<TriageResult<Entry>> {
    const candidates = () => (entries.length > 1 ? entries.toReversed() : []);
    return inEmptyContext(() => this.write(entries, { candidates }));
  }

  /** Tries a dead letter again, without triage. On any failure it stays, with the new reason. */
  retry({ id, entry }: DeadLetterRecord): Promise<RetryResult> {
    return inEmptyContext(async (): Promise<RetryResult> => {
      const failure = await this.attempts.store([entry]);
      if (!failure) return { status: 'stored' };
      const reason = reasonOf(failure);
      // If the dead letter is gone, the commit that deletes it succeeded and its reply was lost.
      const isKept = await this.services.deadLetters.noteFailure(id, reason);
      return isKept ? { status: 'failed', reason } : { status: 'stored' };
    });
  }

  private async write(
    entries: readonly Entry[],
    options: TriageOptions<Entry>,
  ): Promise<TriageResult<Entry>> {
    const keyOf = ({ owner, key }: Entry) => JSON.stringify([owner, key]);
    const result = await triage(entries, this.attempts, { ...options, keyOf });
    const letters = [...result.bad].map(([entry, why]) => ({ entry, reason: reasonOf(why) }));
    await this.services.deadLetters.add(this.bufferName, letters);
    return result;
  }
}
