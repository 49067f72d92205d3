import type { QueryRunner } from 'typeorm';
import { isDeadlock, isLockTimeout } from '../../database/index.js';
import { socketOf } from '../socket.js';
import type { AsyncMethod } from './replacements.js';

/** True when in doubt, as with a driver that keeps its socket elsewhere: commit hooks then run. */
export async function isConnected(runner: QueryRunner): Promise<boolean> {
  return socketOf((await runner.connect()) as object)?.writable !== false;
}

/** Whether the server has ended the whole transaction over this error, and not only the statement. */
export async function endsTransaction(error: unknown, query: AsyncMethod): Promise<boolean> {
  if (!isLockTimeout(error)) return isDeadlock(error);
  return query('SELECT 1 FROM DUAL WHERE @@innodb_rollback_on_timeout').then(
    (rows) => (rows as unknown[]).length > 0,
    () => true,
  );
}
