import { errorNumberOf, isOutage } from '../database/index.js';
import { describeError } from '../observability/index.js';

/** Why an attempt to store some entries failed. */
export interface Failure {
  /**
   * - `refusal`: an item is at fault. MySQL rejected its values, or it cannot be decoded.
   * - `outage`: a server is unavailable or overloaded.
   * - `commit`: the drain method succeeded, and the commit failed.
   * - `timeout`, `other`: the cause is unknown, and only further attempts can find it.
   */
  readonly kind: 'refusal' | 'outage' | 'commit' | 'timeout' | 'other';
  readonly error: unknown;
}

export class UnreadableEntryError extends Error {}
export class DrainTimeoutError extends Error {}

/** Keeps a reason within the `reason` column, or MySQL would reject the dead letter itself. */
const LONGEST_REASON = 2_000;

/** The errors with which MySQL refuses a row's values. */
const REFUSALS = new Set([
  1048, // null in a NOT NULL column
  1062, // duplicate key
  1216, // no such parent row, without details
  1264, // out of range
  1265, // would be truncated
  1292, // not a valid date or number
  1366, // not valid for the column's type or character set
  1406, // too long
  1452, // no such parent row
  1644, // refused by a trigger's SIGNAL
  1690, // arithmetic out of range
  3140, // not valid JSON (MySQL)
  3819, // CHECK constraint (MySQL)
  4025, // CHECK constraint (MariaDB)
]);

export function failureOf(error: unknown): Failure {
  if (error instanceof UnreadableEntryError || isRefusal(error)) return { kind: 'refusal', error };
  if (error instanceof DrainTimeoutError) return { kind: 'timeout', error };
  return { kind: isOutage(error) ? 'outage' : 'other', error };
}

/** The reason to store with a dead letter. It must not throw, whatever the drain method threw. */
export function reasonOf({ error }: Failure): string {
  try {
    return describeError(error).slice(0, LONGEST_REASON);
  } catch {
    return 'The drain method threw a value that cannot be shown.';
  }
}

function isRefusal(error: unknown): boolean {
  return REFUSALS.has(errorNumberOf(error) ?? 0);
}
