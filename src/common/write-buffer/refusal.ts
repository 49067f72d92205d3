import { QueryFailedError } from 'typeorm';

/**
 * The errors that speak against a row's values. Anything else (a missing table, column or grant, a
 * bug, an outage) would fail every row alike, so it must hold the backlog and not empty it.
 */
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

/** MySQL's reason for refusing the data, or `undefined` if that is not what went wrong. */
export function refusalOf(error: unknown): string | undefined {
  if (!(error instanceof QueryFailedError)) return undefined;
  const { errno = 0, message } = error.driverError as Error & { errno?: number };
  return REFUSALS.has(errno) ? message : undefined;
}
