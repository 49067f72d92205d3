import type { Connection } from 'mysql2';
import type { EntityManager, QueryRunner } from 'typeorm';
import type { Scope } from '../lifecycle/index.js';
import { isDeadlock, isLockTimeout } from './errors.js';
import { StatementQueue } from './statement-queue.js';
import { UnitOfWork } from './unit-of-work.js';

export type Isolation = Parameters<QueryRunner['startTransaction']>[0];
export type ManagerWork = (manager: EntityManager) => Promise<unknown>;

/** Where a piece of work stands: in which transaction, and in which of its savepoints. */
export interface Place {
  readonly transaction: Transaction;
  readonly unit: UnitOfWork;
}

/** A manager's methods that load, write and tell subscribers in several steps. */
export const PERSISTING = ['save', 'remove', 'softRemove', 'recover'] as const;

type Call = (...args: unknown[]) => Promise<unknown>;

/** Watches over the first transaction on a query runner, whoever starts and ends it. */
export class Transaction {
  readonly outermost = new UnitOfWork();
  /** COMMIT has been sent, and the server has not said that it undid the transaction instead. */
  mayHaveCommitted = false;
  private isRolledBack = false;
  private readonly statements: StatementQueue;
  private readonly query: Call;

  constructor(
    readonly runner: QueryRunner,
    private readonly scope: Scope<Place>,
  ) {
    this.statements = new StatementQueue(runner);
    this.query = runner.query.bind(runner) as Call;
    runner.query = ((sql: string, ...rest: unknown[]) =>
      this.intercept(sql, rest)) as QueryRunner['query'];
    this.whileOpen('transaction', (unit, _, args) => this.nest(args.at(-1) as ManagerWork, unit));
    for (const name of PERSISTING) this.whileOpen(name, (unit, call) => unit.include(call));
  }

  get isOpen(): boolean {
    return this.runner.isTransactionActive && this.outermost.open !== undefined;
  }

  enter<T>(work: () => Promise<T>, unit = this.outermost): Promise<T> {
    return this.scope.runNested({ transaction: this, unit }, work);
  }

  /** Runs `work` in a savepoint, so that its failure undoes only what it wrote. */
  nest(work: ManagerWork, parent: UnitOfWork): Promise<unknown> {
    return parent.include(() => parent.savepoints.take(() => this.inSavepoint(parent, work)));
  }

  async rollBack(): Promise<void> {
    await this.runner.rollbackTransaction().catch(() => {});
    // TypeORM goes back only to the last savepoint that was made through the runner. If the plain
    // statement fails, the connection is gone and the server rolls back by itself.
    if (!this.isRolledBack) await this.runner.query('ROLLBACK').catch(() => {});
  }

  /** After any statement that still waits, which must not reach the connection's next user. */
  release(): Promise<void> {
    return this.statements.take(() => this.runner.release());
  }

  /** The unit of the work in hand, unless that runs outside this transaction's scope. */
  private get unitInScope(): UnitOfWork | undefined {
    const place = this.scope.current;
    return place?.transaction === this ? place.unit.open : undefined;
  }

  private whileOpen(
    name: keyof EntityManager,
    replacement: (unit: UnitOfWork, call: () => Promise<unknown>, args: unknown[]) => unknown,
  ): void {
    const { manager } = this.runner;
    const method = Reflect.get(manager, name) as Call;
    Reflect.set(manager, name, (...args: unknown[]) => {
      const call = () => method.apply(manager, args);
      return this.isOpen ? replacement(this.unitInScope ?? this.outermost, call, args) : call();
    });
  }

  /** Not TypeORM's savepoints, whose count of depth turns the COMMIT into a RELEASE if one is open. */
  private async inSavepoint(parent: UnitOfWork, work: ManagerWork): Promise<unknown> {
    const unit = new UnitOfWork(parent);
    const savepoint = `SAVEPOINT breakwater_${unit.depth}`;
    const opening = this.send(parent, savepoint);
    const outsideBefore = unit.statementsOutside;
    await opening;
    try {
      return await this.enter(async () => {
        const result = await work(this.runner.manager);
        await unit.complete();
        return result;
      }, unit);
    } catch (error) {
      unit.fail();
      if (parent.failure) throw error;
      if (unit.statementsOutside > outsideBefore) this.outermost.fail(overlapped(error));
      await this.send(parent, `ROLLBACK TO ${savepoint}`).catch((why: Error) => parent.fail(why));
      throw error;
    }
  }

  private async intercept(sql: string, rest: unknown[]): Promise<unknown> {
    const { unitInScope, outermost } = this;
    const plain = () => this.statements.take(() => this.query(sql, ...rest));
    if (sql === 'ROLLBACK') {
      outermost.fail();
      this.isRolledBack = true;
      return plain();
    }
    // Such as a subscriber to the commit or the rollback, whose statements stand alone.
    if (!unitInScope && (this.mayHaveCommitted || this.isRolledBack)) return plain();
    if (sql === 'COMMIT') await outermost.complete();
    return this.send(unitInScope ?? outermost, sql, rest);
  }

  private send(unit: UnitOfWork, sql: string, rest: unknown[] = []): Promise<unknown> {
    unit.statements++;
    return this.statements.take(async () => {
      if (unit.failure) throw unit.failure;
      if (sql === 'COMMIT') this.mayHaveCommitted = await this.isConnected();
      try {
        return await this.query(sql, ...rest);
      } catch (error) {
        if (!(await this.wasUndoneBy(error))) throw error;
        this.outermost.fail(error as Error);
        if (sql === 'COMMIT') this.mayHaveCommitted = false;
        throw error;
      }
    });
  }

  private async isConnected(): Promise<boolean> {
    return ((await this.runner.connect()) as Connection).state === 'authenticated';
  }

  /** Whether the server has ended the whole transaction, and not only the statement. */
  private async wasUndoneBy(error: unknown): Promise<boolean> {
    if (!isLockTimeout(error)) return isDeadlock(error);
    const asking = this.query('SELECT 1 FROM DUAL WHERE @@innodb_rollback_on_timeout');
    return asking.then(
      (rows) => (rows as unknown[]).length > 0,
      () => true,
    );
  }
}

function overlapped(cause: unknown): Error {
  return new Error(
    'The transaction was rolled back, because a nested one failed while other work was using the ' +
      'connection, and could not be undone alone. Await the nested dataSource.transaction() by itself.',
    { cause },
  );
}
