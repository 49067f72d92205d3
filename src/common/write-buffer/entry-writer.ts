import { inEmptyContext } from '../lifecycle/index.js';
import type { DeadLetterRecord } from './dead-letter-table.js';
import type { AttemptServices } from './drain-attempts.js';
import type { Entry } from './entry.js';
import { reasonOf } from './failure.js';
import { type Attempts, triage, type TriageOptions, type TriageResult } from './triage.js';

export type RetryResult =
  { readonly status: 'stored' } | { readonly status: 'failed'; readonly reason: string };

/**
 * Takes entries into MySQL: through the drain method, or failing that as dead letters. An append can
 * set off a drain, which must not see that one caller's tenant or request.
 */
export class EntryWriter {
  constructor(
    private readonly bufferName: string,
    private readonly attempts: Attempts<Entry>,
    private readonly services: Pick<AttemptServices, 'database' | 'deadLetters'>,
  ) {}

  /** For entries from Redis. Unless the result has a fault, MySQL has each as a row or a letter. */
  writeBacklog(
    entries: readonly Entry[],
    options: TriageOptions<Entry>,
  ): Promise<TriageResult<Entry>> {
    const { database } = this.services;
    return inEmptyContext(() => database.background(() => this.write(entries, options)));
  }

  /** For entries whose callers wait. Any of them may be the only good one, so all are candidates. */
  writeDirect(entries: readonly Entry[]): Promise<TriageResult<Entry>> {
    const candidates = () => (entries.length > 1 ? entries.toReversed() : []);
    return inEmptyContext(() => this.write(entries, { candidates }));
  }

  /** A letter has been judged already, so any failure leaves it a letter, with the new reason. */
  retry({ id, entry }: DeadLetterRecord): Promise<RetryResult> {
    return inEmptyContext(async (): Promise<RetryResult> => {
      const failure = await this.attempts.store([entry]);
      if (!failure) return { status: 'stored' };
      const reason = reasonOf(failure);
      // If the letter has gone, the commit took effect and only its reply was lost.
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
