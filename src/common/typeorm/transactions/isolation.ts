import type { QueryRunner } from 'typeorm';
import type { Isolation } from '../../database/index.js';
import { defaultIsolationOf } from '../versions.js';

/** The level of a transaction that was started without one. */
export async function isolationOfSession(runner: QueryRunner): Promise<Isolation> {
  const configured = defaultIsolationOf(runner);
  if (configured) return configured;
  // MySQL calls the variable transaction_isolation, and MariaDB 10 tx_isolation.
  const [row] = (await runner.query(
    `SHOW SESSION VARIABLES WHERE Variable_name IN ('transaction_isolation', 'tx_isolation')`,
  )) as { Value: string }[];
  return row?.Value.replace('-', ' ') as Isolation;
}

/**
 * MySQL cannot change the isolation level of an open transaction, so the level that joining work
 * asks for would silently be ignored.
 */
export function assertSameIsolation(wanted: Isolation, actual: Isolation): void {
  if (wanted === actual) return;
  throw new Error(
    `Work that asks for ${wanted} cannot join a transaction that is ${actual}. Give both the same ` +
      `isolation, or have the inner one commit by itself with propagation: 'new'.`,
  );
}
