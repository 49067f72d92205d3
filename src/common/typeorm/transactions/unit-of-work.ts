import { Mutex } from '../../lifecycle/index.js';
import type { Hook } from '../../transactions/index.js';

/**
 * The work of one transaction, or of one savepoint in it. All of it is kept or none is, even if the
 * code inside catches an error or does not await a promise.
 */
export class UnitOfWork {
  readonly afterCommit = new Set<Hook>();
  /**
   * Lets one child savepoint be open at a time. A rollback to a savepoint undoes every later
   * statement, including those of a sibling.
   */
  readonly savepoints = new Mutex();
  readonly depth: number;
  /** How many statements this unit has sent, not counting those of its savepoints. */
  statements = 0;

  private readonly statementsOutsideAtStart: number;
  private readonly running = new Set<Promise<unknown>>();
  private isComplete = false;
  /** Set when a joined method has failed, which leaves its writes half done. */
  private methodFailure: { cause: unknown } | undefined;
  private undoneBy: Error | undefined;

  /** Create a savepoint's unit just after queueing its SAVEPOINT, which counts as the parent's. */
  constructor(readonly parent?: UnitOfWork) {
    this.depth = parent ? parent.depth + 1 : 0;
    this.statementsOutsideAtStart = this.statementsOutside;
  }

  /** The nearest unit that still accepts work: this one until it is complete, then an ancestor. */
  get open(): UnitOfWork | undefined {
    return this.isComplete ? this.parent?.open : this;
  }

  /**
   * Set once this unit or an ancestor has been rolled back, by Breakwater or by the server. Later
   * statements must be refused, since that rollback would not undo them.
   */
  get failure(): Error | undefined {
    return this.undoneBy ?? this.parent?.failure;
  }

  /** Whether an enclosing unit has sent a statement that a rollback to this savepoint would undo. */
  get isOverlapped(): boolean {
    return this.statementsOutside > this.statementsOutsideAtStart;
  }

  private get statementsOutside(): number {
    return this.parent ? this.parent.statements + this.parent.statementsOutside : 0;
  }

  /**
   * Runs a decorated method. If the method fails, the unit fails too, even if the error is caught.
   */
  join<T>(work: () => Promise<T>): Promise<T> {
    return this.include(async () => {
      try {
        return await work();
      } catch (error) {
        this.methodFailure ??= { cause: error };
        throw error;
      }
    });
  }

  /** Keeps the unit open until `work` has ended, even if the caller does not await `work`. */
  async include<T>(work: () => Promise<T>): Promise<T> {
    const running = work();
    this.running.add(running);
    try {
      return await running;
    } finally {
      this.running.delete(running);
    }
  }

  /** Waits for all the work that has joined the unit. Rejects if the unit must not be committed. */
  async complete(): Promise<void> {
    while (this.running.size > 0) await Promise.allSettled(this.running);
    if (this.failure) throw this.failure;
    if (this.methodFailure) {
      throw new Error(
        'The transaction was rolled back, because a method that had joined it failed and the error ' +
          'was caught. To carry on after such a failure, call the method in a savepoint, ' +
          "with the transaction() of the transaction's own manager.",
        this.methodFailure,
      );
    }
    this.close();
  }

  /** Stops more work from joining, and hands the commit hooks to the parent unit. */
  close(): void {
    this.isComplete = true;
    for (const hook of this.afterCommit) this.parent?.afterCommit.add(hook);
  }

  fail(reason = new Error('This work belongs to a transaction that has been rolled back.')): void {
    this.undoneBy ??= reason;
  }
}
