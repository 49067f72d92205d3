import { Mutex } from '../../lifecycle/index.js';
import type { Hook } from '../../transactions/index.js';

/**
 * What stands or falls together: a transaction's work, or that of a savepoint in it. It succeeds
 * whole or not at all, whatever the code inside catches or leaves running.
 */
export class UnitOfWork {
  readonly afterCommit = new Set<Hook>();
  /** A rollback to a savepoint undoes all that followed it, so two must not be open side by side. */
  readonly savepoints = new Mutex();
  readonly depth: number;
  /** Sent by this unit itself, not by its savepoints. */
  statements = 0;

  private readonly statementsOutsideAtStart: number;
  private readonly running = new Set<Promise<unknown>>();
  private isComplete = false;
  /** Set when a joined method has failed, which leaves its writes half done. */
  private halfDone: { cause: unknown } | undefined;
  private undoneBy: Error | undefined;

  /** Make a savepoint's unit just after sending its SAVEPOINT. */
  constructor(readonly parent?: UnitOfWork) {
    this.depth = parent ? parent.depth + 1 : 0;
    this.statementsOutsideAtStart = this.statementsOutside;
  }

  /** The unit that this one's work now belongs to: itself until it is complete, then its parent's. */
  get open(): UnitOfWork | undefined {
    return this.isComplete ? this.parent?.open : this;
  }

  /** Set once it is rolled back, by us or by the server. A statement after that would outlive it. */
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

  /** Runs a method whose failure is the unit's too. */
  join<T>(work: () => Promise<T>): Promise<T> {
    return this.include(async () => {
      try {
        return await work();
      } catch (error) {
        this.halfDone ??= { cause: error };
        throw error;
      }
    });
  }

  /** Keeps the unit open until `work` has ended, although its caller may not await it. */
  async include<T>(work: () => Promise<T>): Promise<T> {
    const running = work();
    this.running.add(running);
    try {
      return await running;
    } finally {
      this.running.delete(running);
    }
  }

  /** Waits for all that has joined it, and rejects unless it is whole. */
  async complete(): Promise<void> {
    while (this.running.size > 0) await Promise.allSettled(this.running);
    if (this.failure) throw this.failure;
    if (this.halfDone) {
      throw new Error(
        'The transaction was rolled back, because a method that had joined it failed and the error ' +
          'was caught. To carry on after such a failure, call the method in a savepoint, ' +
          "with the transaction() of the transaction's own manager.",
        this.halfDone,
      );
    }
    this.close();
  }

  /** Lets no more work join it. */
  close(): void {
    this.isComplete = true;
    for (const hook of this.afterCommit) this.parent?.afterCommit.add(hook);
  }

  fail(reason = new Error('This work belongs to a transaction that has been rolled back.')): void {
    this.undoneBy ??= reason;
  }
}
