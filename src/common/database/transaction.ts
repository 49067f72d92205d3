import type { EntityManager, QueryRunner } from 'typeorm';
import { Scope } from '../lifecycle/index.js';
import { isDeadlock } from './errors.js';
import { Turns } from './turns.js';
import { UnitOfWork } from './unit-of-work.js';

export type Isolation = Parameters<QueryRunner['startTransaction']>[0];
export type ManagerWork = (manager: EntityManager) => Promise<unknown>;

/** Where a piece of work stands: in which transaction, and in which of its savepoints. */
export interface Place {
  readonly transaction: Transaction;
  readonly unit: UnitOfWork;
}

type Query = (sql: string, ...rest: unknown[]) => Promise<unknown>;

/** One outermost transaction, and all that is sent on its connection. */
export class Transaction {
  readonly outermost = new UnitOfWork();
  /**
   * A deadlock ends the transaction on the server, and a statement that the driver had queued
   * behind it would commit alone. So each is handed over only once the last has been answered.
   */
  private readonly statements = new Turns();
  private readonly inStatement = new Scope<true>();
  private readonly query: Query;

  constructor(
    readonly runner: QueryRunner,
    private readonly scope: Scope<Place>,
  ) {
    this.query = runner.query.bind(runner) as Query;
    runner.query = ((sql: string, ...rest: unknown[]) =>
      this.send(this.currentUnit, sql, ...rest)) as QueryRunner['query'];
    runner.manager.transaction = ((first: Isolation | ManagerWork, second: ManagerWork) =>
      this.nest(typeof first === 'function' ? first : second)) as EntityManager['transaction'];
  }

  run<T>(work: () => Promise<T>, unit = this.outermost): Promise<T> {
    return this.scope.run({ transaction: this, unit }, () => unit.run(work));
  }

  /** Runs `work` in a savepoint, so that its failure undoes only what it wrote. */
  async nest(work: ManagerWork): Promise<unknown> {
    const parent = this.currentUnit;
    if (parent.isComplete) throw new Error('This manager belongs to a transaction that has ended.');
    return parent.include(() => parent.savepoints.take(() => this.inSavepoint(parent, work)));
  }

  async rollBack(): Promise<void> {
    this.outermost.fail();
    // TypeORM goes back only to the last savepoint that was made through the runner. If the plain
    // statement fails as well, the connection is gone and the server rolls back by itself.
    await this.runner
      .rollbackTransaction()
      .catch(() => this.runner.query('ROLLBACK'))
      .catch(() => {});
  }

  /** After any statement that still waits, which must not reach the connection's next user. */
  release(): Promise<void> {
    return this.statements.take(() => this.runner.release());
  }

  private get currentUnit(): UnitOfWork {
    const place = this.scope.current;
    return place?.transaction === this && !place.unit.isComplete ? place.unit : this.outermost;
  }

  /** Not TypeORM's savepoints, whose count of depth turns the COMMIT into a RELEASE if one is open. */
  private async inSavepoint(parent: UnitOfWork, work: ManagerWork): Promise<unknown> {
    const unit = new UnitOfWork(parent);
    const savepoint = `SAVEPOINT breakwater_${unit.depth}`;
    const opening = this.send(parent, savepoint);
    const outsideBefore = unit.statementsOutside;
    await opening;
    try {
      return await this.run(() => work(this.runner.manager), unit);
    } catch (error) {
      unit.fail();
      if (parent.failure) throw error;
      if (unit.statementsOutside > outsideBefore) this.outermost.fail(overlapped(error));
      await this.send(parent, `ROLLBACK TO ${savepoint}`).catch((why: Error) => parent.fail(why));
      throw error;
    }
  }

  private send(unit: UnitOfWork, sql: string, ...rest: unknown[]): Promise<unknown> {
    unit.statements++;
    const send = async () => {
      if (unit.failure && sql !== 'ROLLBACK') throw unit.failure;
      try {
        return await this.query(sql, ...rest);
      } catch (error) {
        if (isDeadlock(error)) this.outermost.fail(error as Error);
        throw error;
      }
    };
    if (this.runner.dataSource.subscribers.length === 0) return this.statements.take(send);
    // A statement waits for its subscribers, so one of theirs must not wait for it.
    if (this.inStatement.current) return send();
    return this.statements.take(() => this.inStatement.run(true, send));
  }
}

function overlapped(cause: unknown): Error {
  return new Error(
    'The transaction was rolled back, because a nested one failed while other work was using the ' +
      'connection, and could not be undone alone. Await the nested dataSource.transaction() by itself.',
    { cause },
  );
}
