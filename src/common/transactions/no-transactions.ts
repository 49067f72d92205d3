import { Injectable } from '@nestjs/common';
import { Scope } from '../lifecycle/index.js';
import { Callers, Loads } from '../resilience/index.js';
import { type Hook, runHooks } from './hooks.js';
import { HostTransactions } from './host-transactions.js';
import { type OpenTransaction, TransactionContext } from './transaction-context.js';

/** One `@DelayedEvict` call. Nothing can be undone, and any write may commit at once. */
class Call implements OpenTransaction {
  readonly identity = this;
  readonly endHooks: Hook[] = [];
  readonly commitHooks: Hook[] = [];
  isRunning = true;

  constructor(readonly outer: Call | undefined) {}

  afterCommit(hook: Hook): void {
    this.commitHooks.push(hook);
  }

  afterEnd(hook: (mayHaveCommitted: boolean) => Promise<void>): void {
    this.endHooks.push(() => hook(true));
  }

  watchForEarlyCommits(): () => boolean {
    return () => true;
  }
}

/**
 * For `dataSource: false`, where Breakwater cannot hook into the app's transactions. A
 * `@DelayedEvict` call stands in for one, since it may contain one: caches and batches are skipped
 * inside it, and the calls that it makes evict again when it ends.
 */
@Injectable()
export class NoTransactions extends TransactionContext {
  private readonly scope = new Scope<Call>();

  constructor(
    private readonly callers: Callers,
    private readonly host: HostTransactions,
    loads: Loads,
  ) {
    super(loads);
  }

  get isOpen(): boolean {
    return this.scope.current !== undefined || this.host.isOpen;
  }

  get isReadOnly(): boolean {
    return false;
  }

  async run<T>(work: (transaction: OpenTransaction) => Promise<T>): Promise<T> {
    const call = new Call(this.scope.current);
    if (!call.outer && this.host.isOpen) throw evictsTooEarly();
    try {
      return await this.scope.runNested(call, () => work(call));
    } finally {
      await this.end(call);
    }
  }

  within<T>(work: () => Promise<T>): Promise<T> {
    return work();
  }

  detached<T>(work: () => T): T {
    return this.scope.leave(() => this.callers.leave(work));
  }

  private async end(call: Call): Promise<void> {
    call.isRunning = false;
    let { outer } = call;
    // A call that nobody awaits may outlast the one that made it.
    while (outer && !outer.isRunning) outer = outer.outer;
    if (outer) {
      for (const hook of call.endHooks) outer.endHooks.push(hook);
      for (const hook of call.commitHooks) outer.commitHooks.push(hook);
      return;
    }
    await runHooks(call.endHooks, this);
    await runHooks(call.commitHooks, this);
  }
}

function evictsTooEarly(): Error {
  return new Error(
    "An eviction inside the app's own transaction would come before its commit. With " +
      'dataSource: false, put @DelayedEvict on a method that has committed by the time it returns, ' +
      "such as above the transaction's decorator.",
  );
}
