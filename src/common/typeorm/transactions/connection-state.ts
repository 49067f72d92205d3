import type { QueryRunner } from 'typeorm';
import { isDeadlock, isLockTimeout } from '../../database/index.js';
import { socketOf } from '../socket.js';
import type { AsyncMethod } from './replacements.js';

/**
 * Whether a COMMIT that is sent now could reach the server. It returns true if the socket cannot be
 * found, because running commit hooks needlessly is safer than skipping them.
 */
export async function isConnected(runner: QueryRunner): Promise<boolean> {
  return socketOf((await runner.connect()) as object)?.writable !== false;
}

/**
 * Whether this error made the server roll back the whole transaction, and not only the statement.
 */
export async function endsTransaction(error: unknown, query: AsyncMethod): Promise<boolean> {
  if (!isLockTimeout(error)) return isDeadlock(error);
  return query('SELECT 1 FROM DUAL WHERE @@innodb_rollback_on_timeout').then(
    (rows) => (rows as unknown[]).length > 0,
    () => true,
  );
}
