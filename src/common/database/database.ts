import type { ResultSetHeader } from 'mysql2';
import type { TransactionOptions } from './transaction-options.js';

/**
 * Statements and transactions on the app's data source. Injected repositories join these
 * transactions too.
 */
export abstract class Database {
  /** Also inside the app's own `dataSource.transaction()`, which the methods here join. */
  abstract readonly inTransaction: boolean;

  /** Runs a statement that returns rows. */
  abstract query<Row>(sql: string, parameters?: unknown[]): Promise<Row[]>;

  /** Runs a statement that changes rows. `VALUES ?` takes an array of rows. */
  abstract execute(sql: string, parameters?: unknown[]): Promise<ResultSetHeader>;

  /** Joins the current transaction, or opens one and runs `work` again after a deadlock. */
  abstract transaction<T>(work: () => Promise<T>, options?: TransactionOptions): Promise<T>;

  /** Runs `work` in no transaction, so that what it writes stays whatever becomes of this one. */
  abstract outside<T>(work: () => Promise<T>): Promise<T>;

  /**
   * Runs `hook` after the outermost commit, or one whose outcome is unknown, and its evictions, but
   * before the transaction's caller goes on. A hook that is added twice runs once, and one that was
   * added in a savepoint is dropped if that is rolled back.
   */
  abstract afterCommit(hook: () => Promise<void>): void;
}
