import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../../database/index.js';
import { Scope, TimeLimits, withTimeout } from '../../lifecycle/index.js';
import { type OpenTransaction, TransactionContext } from '../../transactions/index.js';
import { DEFAULT_DELAY_MS, Evictor } from '../invalidation/evictor.js';
import { Outbox } from '../outbox/outbox.js';
import { evictionOfTags, Tag, TAGS } from '../tags/tags.js';
import { FollowedTables } from './followed-tables.js';
import { type ExpectedReceipt, Receipts } from './receipts.js';

/** Any other statement, such as TRUNCATE, may commit the transaction that it is in. */
const STAYS_IN_TRANSACTION = /^(?:\s|\/\*.*?\*\/)*(insert|update|delete|replace|with|call)\b/is;

interface Transaction {
  /** Its statements that may have changed rows. The list grows until it ends. */
  readonly writes: readonly string[];
  receipt?: ExpectedReceipt;
}

/** For `@DelayedEvict()`: evicts whatever depends on the rows that a transaction has changed. */
@Injectable()
export class WrittenRows {
  private readonly transactions = new WeakMap<object, Transaction>();
  /** Inside a method, what to tell about each statement that may change rows. */
  private readonly listener = new Scope<(sql: string, transaction: readonly string[]) => void>();
  private isWatching = false;

  constructor(
    private readonly context: TransactionContext,
    private readonly database: DatabaseAdapter,
    private readonly followed: FollowedTables,
    private readonly receipts: Receipts,
    private readonly outbox: Outbox,
    private readonly evictor: Evictor,
    private readonly limits: TimeLimits,
  ) {}

  /** Only an app with a cache that depends on a table has its statements watched. */
  start(): void {
    this.database.watchWrites({
      sent: (sql, transaction) => this.listener.current?.(sql, transaction),
    });
    this.isWatching = true;
  }

  async evictAfter<T>(method: string, write: () => Promise<T>): Promise<T> {
    if (this.isWatching) return this.watchAndEvict(write);
    if (this.followed.isFixed && this.followed.dependencies.length === 0) {
      throw new Error(
        `@DelayedEvict() on ${method} would evict nothing, since no cache of this app has ` +
          'dependsOn or table. Give the cache one of those, or name the cache in the decorator.',
      );
    }
    // The app is still starting, and does not know its tables yet.
    return this.evictor.evictAfter({ run: write, evictionOf: () => ({ cache: TAGS }) });
  }

  private watchAndEvict<T>(write: () => Promise<T>): Promise<T> {
    const isJoining = this.context.isOpen;
    return this.context.run(async (open) => {
      const transaction = this.transactionOf(open);
      const outside: string[] = [];
      try {
        const result = await this.listener.run((sql, writes) => {
          if (writes !== transaction.writes) outside.push(sql);
        }, write);
        // The caller's transaction may write more after this method.
        if (isJoining || transaction.writes.length > 0) await this.record(transaction);
        return result;
      } finally {
        // These have committed by themselves, as in `Database.outside`, so no receipt covers them.
        await this.context.detached(() => this.evict(this.tablesOf(outside)));
      }
    });
  }

  private transactionOf(open: OpenTransaction): Transaction {
    const known = this.transactions.get(open.identity);
    if (known) return known;
    const transaction: Transaction = { writes: this.database.writesOfTransaction() };
    this.transactions.set(open.identity, transaction);
    open.afterEnd((committed) =>
      this.tagsOf(transaction, committed)
        .finally(() => transaction.receipt?.forget())
        .then((tags) => this.evict(tags)),
    );
    return transaction;
  }

  /** With the binlog, that evicts the rows even if this process dies. Without it, the outbox does. */
  private async record(transaction: Transaction): Promise<void> {
    const { followed, outbox } = this;
    if (transaction.receipt) return;
    if (followed.isCurrent()) {
      transaction.receipt = this.receipts.expectFrom(followed.followerName);
      return outbox.add([transaction.receipt.request], DEFAULT_DELAY_MS);
    }
    return outbox.add([evictionOfTags(this.tablesOf(transaction.writes))], DEFAULT_DELAY_MS);
  }

  private async tagsOf({ writes, receipt }: Transaction, committed: boolean) {
    const isWhole = writes.every((sql) => STAYS_IN_TRANSACTION.test(sql));
    if (isWhole && !committed) return [];
    if (!isWhole || !receipt) return this.tablesOf(writes);
    const late = () => new Error('The receipt is late.');
    return withTimeout(receipt.tags, this.limits.receiptMs, late).catch(() =>
      this.tablesOf(writes),
    );
  }

  private tablesOf(statements: readonly string[]): string[] {
    const { catalog } = this.followed;
    const tables = new Set(statements.flatMap((sql) => catalog.tablesWrittenBy(sql)));
    return [...tables].map((table) => Tag.table(table));
  }

  /**
   * The writer evicts the receipt's tags, and not the leader, because MySQL can send a change to
   * the leader before readers see it. By now the commit has returned.
   */
  private evict(tags: readonly string[]): Promise<void> {
    const evictions = tags.length > 0 ? [evictionOfTags(tags)] : [];
    return this.evictor.publishOrStore(evictions, evictions);
  }
}
