import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../../database/index.js';
import { Scope, TimeLimits, withTimeout } from '../../lifecycle/index.js';
import { type OpenTransaction, TransactionContext } from '../../transactions/index.js';
import { DEFAULT_DELAY_MS, Evictor } from '../invalidation/evictor.js';
import { Outbox } from '../outbox/outbox.js';
import { evictionOfTags, Tag, TAGS } from '../tags/tags.js';
import { FollowedTables } from './followed-tables.js';
import { type ExpectedReceipts, Receipts, requestWith } from './receipts.js';

/** Any other statement, such as TRUNCATE or CALL, may commit the transaction that it is in. */
const STAYS_IN_TRANSACTION = /^(?:\s|\/\*.*?\*\/)*(insert|update|delete|replace|with)\b/is;
/** The table that a statement names first. */
const TARGET =
  /^\s*(?:insert|replace|update|delete|truncate)(?:\s+(?:low_priority|ignore|into|from|table))*\s+(?:`?[\w$]+`?\.)?`?([^\s`(,;]+)/i;

interface Transaction {
  /** Its statements that may have changed rows. The list grows until it ends. */
  readonly writes: readonly string[];
  /** The method has ended it with SQL of its own, so some of its writes have committed already. */
  isSplit?: boolean;
  receipts?: ExpectedReceipts;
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
    return this.context.run(async (open) => {
      const transaction = this.transactionOf(open);
      const outside: string[] = [];
      try {
        const result = await this.listener.run((sql, writes) => {
          if (writes !== transaction.writes) outside.push(sql);
        }, write);
        await this.record(transaction);
        return result;
      } finally {
        transaction.isSplit ||= this.database.writesOfTransaction() !== transaction.writes;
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
        .finally(() => transaction.receipts && this.receipts.forget(transaction.receipts))
        .then((tags) => this.evict(tags)),
    );
    return transaction;
  }

  /** With the binlog, that evicts the rows even if this process dies. Without it, the outbox does. */
  private async record(transaction: Transaction): Promise<void> {
    const { followed, outbox } = this;
    if (transaction.receipts) return;
    if (followed.isCurrent()) {
      transaction.receipts = this.receipts.expectFrom(followed.liveFollowers);
      return outbox.add([requestWith(transaction.receipts.id)], DEFAULT_DELAY_MS);
    }
    return outbox.add([evictionOfTags(this.tablesOf(transaction.writes))], DEFAULT_DELAY_MS);
  }

  private async tagsOf({ writes, isSplit, receipts }: Transaction, committed: boolean) {
    const isAtomic = !isSplit && writes.every((sql) => this.isUndoneByRollback(sql));
    if (!committed) return isAtomic ? [] : this.tablesOf(writes);
    if (!receipts) return this.tablesOf(writes);
    const late = () => new Error('A receipt is late.');
    const haveArrived = await withTimeout(receipts.promise, this.limits.receiptMs, late).then(
      () => true,
      () => false,
    );
    return [...receipts.tags, ...(haveArrived && isAtomic ? [] : this.tablesOf(writes))];
  }

  /** If not, its changes are not logged together with the request, and no receipt covers them. */
  private isUndoneByRollback(sql: string): boolean {
    const { catalog } = this.followed;
    const isTransactional = (table: string) => catalog.table(table)?.isTransactional;
    return STAYS_IN_TRANSACTION.test(sql) && catalog.tablesWrittenBy(sql).every(isTransactional);
  }

  /** Also those that no cache here depends on, since another version of the app may have one. */
  private tablesOf(statements: readonly string[]): string[] {
    const { catalog } = this.followed;
    const tables = statements.flatMap((sql) => [
      ...catalog.tablesWrittenBy(sql),
      ...(TARGET.exec(sql)?.slice(1) ?? []),
    ]);
    const isOwn = (table: string) => table.startsWith('breakwater_');
    return [...new Set(tables.filter((one) => !isOwn(one)).map((table) => Tag.table(table)))];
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
