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

/** The transaction that some code runs in, and the unit of work within that transaction. */
export interface Position {
  readonly transaction: WatchedTransaction;
  readonly unit: UnitOfWork;
}

/** The methods of a manager that send several statements, and call subscribers in between. */
export const PERSIST_METHODS = ['save', 'remove', 'softRemove', 'recover'] as const;

const TYPEORM_SAVEPOINT = /^(|RELEASE |ROLLBACK TO )SAVEPOINT typeorm_\d+$/;

/**
 * Intercepts the statements of one transaction, whether Breakwater or the host app started it.
 * Until a decorated method joins the transaction, this class only tracks its state and refuses
 * nothing.
 */
export class WatchedTransaction {
  readonly outermost = new UnitOfWork();
  /** Hooks that run after the transaction ends, by a commit or by a rollback. */
  readonly afterEnd = new Set<Hook>();
  /** COMMIT has been sent, and the server has not answered that it rolled back instead. */
  mayHaveCommitted = false;
  /** This transaction has ended, and the host app has started another on the same query runner. */
  isSuperseded = false;
  stepsOutside = 0;
  private isJoined = false;
  private isRolledBack = false;
  /**
   * The unit of the innermost savepoint that the host app has opened outside any decorated method.
   * It is `outermost` if there is none.
   */
  private hostUnit = this.outermost;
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
      return unit ? this.runNested(args, unit) : call();
    });
    for (const name of PERSIST_METHODS) {
      this.whileOpen(name, (call) => (this.unitInScope ?? this.hostUnit).include(call));
    }
  }

  get isOpen(): boolean {
    const { runner, outermost, isRolledBack } = this;
    return runner.isTransactionActive && outermost.open !== undefined && !isRolledBack;
  }

  /** After this call, the transaction commits only if every method that joined it has succeeded. */
  join(): Position {
    this.isJoined = true;
    return { transaction: this, unit: this.hostUnit.open ?? this.outermost };
  }

  /** Starts the transaction, and commits it once `work` has succeeded. */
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
   * Runs a nested `manager.transaction()` in a savepoint, so that its failure undoes only its
   * writes.
   * The first parameter holds the arguments of that call.
   */
  runNested([first, second]: readonly unknown[], parent: UnitOfWork): Promise<unknown> {
    const [isolation, work] = typeof first === 'function' ? [undefined, first] : [first, second];
    return parent.include(async () => {
      if (isolation) await this.assertIsolation(isolation as Isolation);
      return parent.savepoints.run(() => this.inSavepoint(parent, work as ManagerWork));
    });
  }

  /**
   * For a query runner that the host app keeps using. When the app ends this transaction, the
   * runner gets its original methods back and `onEnd` is called.
   */
  watchUntilEnd(onEnd: () => Promise<void>): void {
    const { runner, replacements } = this;
    while (this.hostUnit.depth < transactionDepthOf(runner) - 1) {
      this.hostUnit = new UnitOfWork(this.hostUnit);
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

  /**
   * Releases the query runner, but only after the queued statements. Otherwise they would run in
   * the session of the connection's next user.
   */
  async release(): Promise<void> {
    // If TypeORM counts a savepoint as open, its rollback goes only to that savepoint, and leaves
    // the transaction open. If this ROLLBACK fails, the connection is lost and MySQL rolls back by
    // itself.
    if (this.isJoined && this.runner.isTransactionActive && !this.isRolledBack) {
      await this.runner.query('ROLLBACK').catch(() => {});
    }
    return this.statements.enqueue(() => this.runner.release());
  }

  /** The unit of work of the current async context, if that context is inside this transaction. */
  private get unitInScope(): UnitOfWork | undefined {
    const position = this.scope.current;
    return position?.transaction === this ? position.unit.open : undefined;
  }

  private whileOpen(name: keyof EntityManager, replacement: Replacement): void {
    this.replacements.add(this.runner.manager, name, (call, args) =>
      this.isOpen ? replacement(call, args) : call(),
    );
  }

  /**
   * Sends its own SAVEPOINT statements. TypeORM counts the savepoints that it opens, and if one was
   * left open, it would send RELEASE SAVEPOINT in place of the COMMIT.
   */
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
    const plain = () => this.statements.enqueue(() => this.query(sql, ...rest));
    if (sql === 'ROLLBACK') {
      outermost.fail();
      this.isRolledBack = true;
      return plain();
    }
    // The transaction has ended, so this statement is no part of it. It may come from an
    // `afterTransactionCommit` or `afterTransactionRollback` subscriber.
    if (!unitInScope && (this.mayHaveCommitted || this.isRolledBack)) {
      this.isSuperseded ||= sql === 'START TRANSACTION';
      return plain();
    }
    if (sql === 'COMMIT') return this.finish(outermost, () => this.send(outermost, sql, rest));
    return unitInScope ? this.send(unitInScope, sql, rest) : this.sendForHost(sql, rest);
  }

  /**
   * Sends a statement from outside any decorated method. Each savepoint of the host app gets a unit
   * of work, so that a decorated method that is called inside the savepoint is undone with it.
   */
  private sendForHost(sql: string, rest: unknown[]): Promise<unknown> {
    const unit = this.hostUnit;
    const step = TYPEORM_SAVEPOINT.exec(sql)?.[1];
    if (step === '') {
      const opening = this.send(unit, sql, rest);
      this.hostUnit = new UnitOfWork(unit);
      return opening;
    }
    const { parent } = unit;
    if (step === undefined || !parent) return this.send(unit, sql, rest);
    const leave = () => this.send((this.hostUnit = parent), sql, rest);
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
    return this.statements.enqueue(async () => {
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
