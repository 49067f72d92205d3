import { type AsyncMethodDecorator, wrapMethod } from '../decorating/index.js';
import { DEFEATED_BY_A_TRANSACTION, TRANSACTIONAL_WITH_OPTIONS } from '../transactions/index.js';
import { DatabaseAdapter } from './database-adapter.js';
import type { TransactionOptions } from './transaction-options.js';

/**
 * Runs the method in a transaction, which injected repositories join. Inside another it joins
 * that one, unless `propagation` is `new`. After a deadlock the outermost method runs again, so it
 * should do nothing but SQL.
 *
 * @example
 * @Transactional()
 * async transfer(from: number, to: number, points: number): Promise<void> { … }
 */
export function Transactional(options?: TransactionOptions): AsyncMethodDecorator {
  return wrapMethod({
    decorator: options ? TRANSACTIONAL_WITH_OPTIONS : 'Transactional',
    runtime: DatabaseAdapter,
    mustBeBelow: DEFEATED_BY_A_TRANSACTION,
    bind:
      (database, { invoke }) =>
      (...args) =>
        database.transaction(() => invoke(...args), options),
  });
}

/**
 * Lets the method's reads go to a replica that is at most 2 s behind. It runs again on the primary
 * if the replica fails. Never use it for what a caller may just have written. Inside a transaction
 * or a cache's loader it does nothing.
 *
 * @example
 * @MayLag()
 * async listForAdmins(page: PageQuery): Promise<Page<Article>> { … }
 */
export function MayLag(): AsyncMethodDecorator {
  return wrapMethod({
    decorator: 'MayLag',
    runtime: DatabaseAdapter,
    bind:
      (database, { invoke }) =>
      (...args) =>
        database.mayLag(() => invoke(...args)),
  });
}

/**
 * Runs the method on the connections that are kept for sweeps and drains, which a rush of
 * requests cannot take. It never joins its caller's transaction.
 *
 * @example
 * @Periodic('1s')
 * @InBackground()
 * async expireHolds(): Promise<void> { … }
 */
export function InBackground(): AsyncMethodDecorator {
  return wrapMethod({
    decorator: 'InBackground',
    runtime: DatabaseAdapter,
    bind:
      (database, { invoke }) =>
      (...args) =>
        database.background(() => invoke(...args)),
  });
}
