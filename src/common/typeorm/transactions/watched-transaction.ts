import type { Readable } from 'node:stream';
import type { EntityManager, QueryRunner } from 'typeorm';
import type { Isolation } from '../../database/index.js';
import type { Scope } from '../../lifecycle/index.js';
import type { Hook } from '../../transactions/index.js';
import { restoreTransactionDepth, transactionDepthOf } from '../versions.js';
import { endsTransaction, isConnected } from './connection-state.js';
import { assertSameIsolation, isolationOfSession } from './isolation.js';
import { type AsyncMethod, type Replacement, Replacements } from './replacements.js';
import { StatementQueue } from './statement-queue.js';
import { UnitOfWork } from './unit-of-work.js';

export type ManagerWork = (manager: EntityManager) => Promise<unknown>;

/** Where a piece of work stands: in which transaction, and in which of its savepoints. */
export interface Position {
  readonly transaction: WatchedTransaction;
  readonly unit: UnitOfWork;
}

/** A manager's methods that load, write and tell subscribers in several steps. */
export const PERSISTING = ['save', 'remove', 'softRemove', 'recover'] as const;

const TYPEORM_SAVEPOINT = /^(|RELEASE |ROLLBACK TO )SAVEPOINT typeorm_\d+$/;

/**
 * Watches over one transaction on a query runner, whoever starts and ends it. Until a
 * decorated method has joined it, it only takes notes, and refuses or delays nothing.
 */
export class WatchedTransaction {
  readonly outermost = new UnitOfWork();
  /** What follows its end, whether that is a commit or a rollback. */
  readonly afterEnd = new Set<Hook>();
  /** COMMIT has been sent, and the server has not said that it undid the transaction instead. */
  mayHaveCommitted = false;
  /** It has ended, and the app has started another on the same runner. */
  isSuperseded = false;
  stepsOutside = 0;
  private isJoined = false;
  private isRolledBack = false;
  /** The innermost savepoint that the app has open outside any decorated method, or else `outermost`. */
  private appsUnit = this.outermost;
  private readonly statements: StatementQueue;
  private readonly query: AsyncMethod;
  private readonly replacements = new Replacements();

  /** @param isolation Left out for the default of the data source or the session. */
  constructor(
    readonly runner: QueryRunner,
    private readonly scope: Scope<Position>,
    private readonly isolation: Isolation | undefined,
  ) {
    this.statements = new StatementQueue(runner);
    this.query = runner.query.bind(runner) as AsyncMethod;
    this.replacements.add(runner, 'query', (_, [sql, ...rest]) =>
      this.intercept(sql as string, rest),
    );
    this.replacements.add(runner, 'stream', (open) =>
      this.statements.stream(open as () => Promise<Readable>),
    );
    this.whileOpen('transaction', (call, args) => {
      const unit = this.unitInScope;
      return unit ? this.nest(args, unit) : call();
    });
    for (const name of PERSISTING) {
      this.whileOpen(name, (call) => (this.unitInScope ?? this.appsUnit).include(call));
    }
  }

  get isOpen(): boolean {
    const { runner, outermost, isRolledBack } = this;
    return runner.isTransactionActive && outermost.open !== undefined && !isRolledBack;
  }

  /** From now on it commits only if all the work that has joined it is whole. */
  join(): Position {
    this.isJoined = true;
    return { transaction: this, unit: this.appsUnit.open ?? this.outermost };
  }

  /** Starts it, and commits once `work` has succeeded. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    const { runner } = this;
    const { unit } = this.join();
    try {
      await runner.startTransaction(this.isolation);
      return await this.enter(async () => {
        const result = await work();
        await runner.commitTransaction();
        return result;
      }, unit);
    } catch (error) {
      await runner.rollbackTransaction().catch(() => {});
      throw error;
    }
  }

  enter<T>(work: () => Promise<T>, unit: UnitOfWork): Promise<T> {
    return this.scope.runNested({ transaction: this, unit }, work);
  }

  async assertIsolation(wanted: Isolation): Promise<void> {
    assertSameIsolation(wanted, this.isolation ?? (await isolationOfSession(this.runner)));
  }

  /**
   * Runs the work in a savepoint, so that its failure undoes only what it wrote.
   * @param args Those of `manager.transaction()`.
   */
  nest([first, second]: readonly unknown[], parent: UnitOfWork): Promise<unknown> {
    const [isolation, work] = typeof first === 'function' ? [undefined, first] : [first, second];
    return parent.include(async () => {
      if (isolation) await this.assertIsolation(isolation as Isolation);
      return parent.savepoints.run(() => this.inSavepoint(parent, work as ManagerWork));
    });
  }

  /** For a runner that the app goes on using: once it has ended this one, restores it and calls `onEnd`. */
  watchUntilEnd(onEnd: () => Promise<void>): void {
    const { runner, replacements } = this;
    while (this.appsUnit.depth < transactionDepthOf(runner) - 1) {
      this.appsUnit = new UnitOfWork(this.appsUnit);
    }
    for (const name of ['commitTransaction', 'rollbackTransaction'] as const) {
      replacements.add(runner, name, async (end) => {
        try {
          await end();
        } finally {
          if (!runner.isTransactionActive || this.mayHaveCommitted) {
            replacements.restore();
            await onEnd();
          }
        }
      });
    }
  }

  /** After any statement that still waits, which must not reach the connection's next user. */
  async release(): Promise<void> {
    // TypeORM goes back only to the last savepoint that it takes to be open. If the plain statement
    // fails, the connection is gone and the server rolls back by itself.
    if (this.isJoined && this.runner.isTransactionActive && !this.isRolledBack) {
      await this.runner.query('ROLLBACK').catch(() => {});
    }
    return this.statements.take(() => this.runner.release());
  }

  /** The unit of the work in hand, unless that runs outside this transaction's scope. */
  private get unitInScope(): UnitOfWork | undefined {
    const position = this.scope.current;
    return position?.transaction === this ? position.unit.open : undefined;
  }

  private whileOpen(name: keyof EntityManager, replacement: Replacement): void {
    this.replacements.add(this.runner.manager, name, (call, args) =>
      this.isOpen ? replacement(call, args) : call(),
    );
  }

  /** Not TypeORM's savepoints, whose count of depth turns the COMMIT into a RELEASE if one is open. */
  private async inSavepoint(parent: UnitOfWork, work: ManagerWork): Promise<unknown> {
    const savepoint = `SAVEPOINT breakwater_${parent.depth + 1}`;
    const opening = this.send(parent, savepoint);
    const unit = new UnitOfWork(parent);
    await opening;
    try {
      return await this.enter(async () => {
        const result = await work(this.runner.manager);
        await unit.complete();
        return result;
      }, unit);
    } catch (error) {
      this.abandon(unit, error);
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
    if (!unitInScope && (this.mayHaveCommitted || this.isRolledBack)) {
      this.isSuperseded ||= sql === 'START TRANSACTION';
      return plain();
    }
    if (sql === 'COMMIT') return this.finish(outermost, () => this.send(outermost, sql, rest));
    return unitInScope ? this.send(unitInScope, sql, rest) : this.sendForApp(sql, rest);
  }

  /** Follows the app's own savepoints, so that what joins one of them stands or falls with it. */
  private sendForApp(sql: string, rest: unknown[]): Promise<unknown> {
    const unit = this.appsUnit;
    const step = TYPEORM_SAVEPOINT.exec(sql)?.[1];
    if (step === '') {
      const opening = this.send(unit, sql, rest);
      this.appsUnit = new UnitOfWork(unit);
      return opening;
    }
    const { parent } = unit;
    if (step === undefined || !parent) return this.send(unit, sql, rest);
    const leave = () => this.send((this.appsUnit = parent), sql, rest);
    if (step === 'RELEASE ') return this.finish(unit, leave);
    this.abandon(unit);
    return leave();
  }

  private async finish(unit: UnitOfWork, send: () => Promise<unknown>): Promise<unknown> {
    if (!this.isJoined) {
      unit.close();
      return send();
    }
    try {
      await unit.complete();
      return await send();
    } catch (error) {
      restoreTransactionDepth(this.runner, unit.depth + 1);
      throw error;
    }
  }

  /** Call this just before the rollback to the unit's savepoint. */
  private abandon(unit: UnitOfWork, cause?: unknown): void {
    if (this.isJoined && !unit.failure && unit.isOverlapped) this.outermost.fail(overlapped(cause));
    unit.fail();
  }

  private send(unit: UnitOfWork, sql: string, rest: unknown[] = []): Promise<unknown> {
    const { isJoined } = this;
    unit.statements++;
    return this.statements.take(async () => {
      if (isJoined && unit.failure) throw unit.failure;
      if (sql === 'COMMIT') this.mayHaveCommitted = await isConnected(this.runner);
      try {
        return await this.query(sql, ...rest);
      } catch (error) {
        if (!(await endsTransaction(error, this.query))) throw error;
        this.outermost.fail(error as Error);
        if (sql === 'COMMIT') this.mayHaveCommitted = false;
        throw error;
      }
    });
  }
}

function overlapped(cause: unknown): Error {
  return new Error(
    'The transaction was rolled back, because a nested one failed while other work was using the ' +
      'connection, and could not be undone alone. Await the nested transaction() by itself.',
    { cause },
  );
}
