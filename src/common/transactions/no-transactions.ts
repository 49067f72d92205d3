import { Injectable } from '@nestjs/common';
import { Scope } from '../lifecycle/index.js';
import { Callers, Loads } from '../resilience/index.js';
import { type Hook, runHooks } from './hooks.js';
import { type OpenTransaction, TransactionContext } from './transaction-context.js';

/** The outermost `@DelayedEvict` call. Nothing can be undone, and any write may commit at once. */
class OutermostCall implements OpenTransaction {
  readonly identity = this;
  readonly endHooks: Hook[] = [];
  readonly commitHooks: Hook[] = [];
  /** The calls that have joined it and are still running. */
  readonly joined = new Set<Promise<unknown>>();
  isOpen = true;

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
 * For `dataSource: false`, where Breakwater cannot see the app's transactions. A `@DelayedEvict`
 * call stands in for one, since it may contain one: caches and batches are skipped inside it, and
 * the calls that it makes evict again when it ends.
 */
@Injectable()
export class NoTransactions extends TransactionContext {
  private readonly scope = new Scope<OutermostCall>();

  constructor(
    private readonly callers: Callers,
    loads: Loads,
  ) {
    super(loads);
  }

  get isOpen(): boolean {
    return this.scope.current?.isOpen === true;
  }

  get isReadOnly(): boolean {
    return false;
  }

  run<T>(work: (transaction: OpenTransaction) => Promise<T>): Promise<T> {
    const { current } = this.scope;
    return current?.isOpen ? this.join(current, work) : this.runOutermost(work);
  }

  within<T>(work: () => Promise<T>): Promise<T> {
    return work();
  }

  detached<T>(work: () => T): T {
    return this.scope.leave(() => this.callers.leave(work));
  }

  private async runOutermost<T>(work: (transaction: OpenTransaction) => Promise<T>): Promise<T> {
    const call = new OutermostCall();
    try {
      return await this.scope.run(call, async () => {
        const running = this.join(call, work);
        // Also waits for a call that nobody awaits, whose evictions would otherwise miss the hooks.
        while (call.joined.size > 0) await Promise.allSettled(call.joined);
        call.isOpen = false;
        return running;
      });
    } finally {
      await runHooks(call.endHooks, this);
      await runHooks(call.commitHooks, this);
    }
  }

  private join<T>(
    call: OutermostCall,
    work: (transaction: OpenTransaction) => Promise<T>,
  ): Promise<T> {
    const running = work(call).finally(() => call.joined.delete(running));
    call.joined.add(running);
    return running;
  }
}
