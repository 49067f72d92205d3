import type { QueryRunner } from 'typeorm';
import { isDeadlock } from './errors.js';

export type Isolation = Parameters<QueryRunner['startTransaction']>[0];

type Call = (...args: unknown[]) => Promise<unknown>;

/** One outermost transaction. It commits whole or not at all, whatever the code inside catches. */
export class Transaction {
  readonly afterCommit: (() => Promise<void>)[] = [];
  /** Set when a joined method has failed, which leaves its writes half done. */
  private halfDone: { cause: unknown } | undefined;
  /** Set once rolled back, by us or by the server. A statement after that would commit alone. */
  private ended: Error | undefined;

  constructor(readonly runner: QueryRunner) {
    const query = runner.query.bind(runner) as Call;
    runner.query = (async (sql: string, ...rest: unknown[]) => {
      if (this.ended && sql !== 'ROLLBACK') throw this.ended;
      try {
        return await query(sql, ...rest);
      } catch (error) {
        if (isDeadlock(error)) this.ended = error as Error;
        throw error;
      }
    }) as QueryRunner['query'];

    // TypeORM nests a transaction as a savepoint, which undoes whatever failed inside it.
    const inSavepoint = runner.manager.transaction.bind(runner.manager) as Call;
    runner.manager.transaction = async (...args: unknown[]) => {
      const before = this.halfDone;
      try {
        return await inSavepoint(...args);
      } catch (error) {
        this.halfDone = before;
        throw error;
      }
    };
  }

  async join<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      this.halfDone ??= { cause: error };
      throw error;
    }
  }

  assertWhole(): void {
    if (this.ended) throw this.ended;
    if (!this.halfDone) return;
    throw new Error(
      'The transaction was rolled back, because a method that had joined it failed and the error ' +
        'was caught. To carry on after such a failure, call the method in dataSource.transaction().',
      this.halfDone,
    );
  }

  async rollBack(): Promise<void> {
    this.ended ??= new Error('This work belongs to a transaction that has been rolled back.');
    // TypeORM goes back only to the innermost savepoint. If the plain statement fails as well, the
    // connection is gone and the server rolls back by itself.
    await this.runner
      .rollbackTransaction()
      .catch(() => this.runner.query('ROLLBACK'))
      .catch(() => {});
  }
}
