import type { ConnectionOptions, ResultSetHeader } from 'mysql2';
import type { DataSource } from 'typeorm';
import type { Class } from '../encoding/index.js';
import type { Loads } from '../resilience/index.js';
import { connectionOptionsOf } from './connection-options.js';
import { isOutage } from './errors.js';
import type { Lanes } from './lanes.js';
import type { Replicas } from './replicas.js';
import type { TransactionOptions, Transactions } from './transactions.js';

/** The app's MySQL, migrated. Repositories follow whatever is chosen here, with no extra argument. */
export class Database {
  constructor(
    private readonly dataSource: DataSource,
    private readonly transactions: Transactions,
    private readonly lanes: Lanes,
    private readonly replicas: Replicas,
    private readonly loads: Loads,
  ) {}

  /** False while the primary's breaker is open. */
  get isUp(): boolean {
    return !this.lanes.primaryBreaker.isOpen;
  }

  /** Whether the primary takes no writes, as one does that another may have replaced. */
  get isReadOnly(): boolean {
    return this.lanes.primaryBreaker.isReadOnly;
  }

  /** Also inside the app's own `dataSource.transaction()`, which the methods here join. */
  get inTransaction(): boolean {
    return this.transactions.isOpen;
  }

  /**
   * Whether reads must pass over replicas and caches. A transaction must see its own writes, and an
   * old value that went into a cache's load would outlive the eviction that was meant for it.
   */
  get needsPrimary(): boolean {
    return this.inTransaction || this.loads.current !== undefined;
  }

  /** The data source's entity classes, which every process of the app knows by name. */
  get entities(): Class[] {
    return this.dataSource.entityMetadatas.flatMap(({ target }) =>
      typeof target === 'function' ? [target] : [],
    );
  }

  /** For a client that needs a connection to the primary all to itself. */
  get connectionOptions(): ConnectionOptions {
    return connectionOptionsOf(this.dataSource);
  }

  /** Calls `listener` when another server may have become the primary, and is connected to anew. */
  onSwitchover(listener: () => void): void {
    this.lanes.primaryBreaker.on('switchover', listener);
  }

  /** Runs a statement that returns rows. */
  query<Row>(sql: string, parameters?: unknown[]): Promise<Row[]> {
    return this.withinTransaction(() => this.dataSource.query(sql, parameters));
  }

  /** Runs a statement that changes rows. `VALUES ?` takes an array of rows. */
  execute(sql: string, parameters?: unknown[]): Promise<ResultSetHeader> {
    return this.withinTransaction(() => this.dataSource.query(sql, parameters));
  }

  /** Joins the current transaction, or opens one and runs `work` again after a deadlock. */
  transaction<T>(work: () => Promise<T>, options?: TransactionOptions): Promise<T> {
    return this.transactions.run(work, options);
  }

  /** Runs `work` in no transaction, so that what it writes stays whatever becomes of this one. */
  outside<T>(work: () => Promise<T>): Promise<T> {
    return this.transactions.stepOutside(async () => work());
  }

  /** Has the repositories that `work` uses join the current transaction. It opens none. */
  withinTransaction<T>(work: () => Promise<T>): Promise<T> {
    return this.transactions.within(work);
  }

  /**
   * Runs `hook` after the outermost commit, or one whose outcome is unknown, and its evictions, but
   * before the transaction's caller goes on. A hook that is added twice runs once, and one that was
   * added in a savepoint goes with it.
   */
  afterCommit(hook: () => Promise<void>): void {
    this.joined().unit.afterCommit.add(hook);
  }

  /**
   * Runs `evict` ahead of those hooks, so that they read no old value. It also runs after a
   * rollback, which does not undo a TRUNCATE or a write to another store.
   */
  evictAfterTransaction(evict: (mayHaveCommitted: boolean) => Promise<void>): void {
    const { transaction } = this.joined();
    transaction.evictions.add(() => evict(transaction.mayHaveCommitted));
  }

  /** An object that stands for the current transaction, to key a WeakMap with. */
  get transactionIdentity(): object {
    return this.joined().transaction;
  }

  /** How often work in the current transaction has stepped outside it, where it may have written. */
  get stepsOutside(): number {
    return this.joined().transaction.stepsOutside;
  }

  /** Starts work that many callers share: outside this one's transaction, lane and deadline. */
  detached<T>(work: () => T): T {
    return this.transactions.detached(work);
  }

  /** Runs `work`, detached, on the connections that are kept for sweeps and drains. */
  background<T>(work: () => Promise<T>): Promise<T> {
    const { transactions, lanes } = this;
    return transactions.stepOutside(() =>
      this.detached(() => lanes.chosen.run(lanes.background, work)),
    );
  }

  /** Runs reads on a replica that is at most 2 s behind, or failing that on the primary. */
  async mayLag<T>(work: () => Promise<T>): Promise<T> {
    const replica = this.needsPrimary ? undefined : this.replicas.pick();
    if (!replica) return work();
    try {
      return await this.lanes.chosen.run(replica, work);
    } catch (error) {
      if (!isOutage(error)) throw error;
      this.replicas.passOver(replica);
      return work();
    }
  }

  private joined() {
    const place = this.transactions.join();
    if (!place) throw new Error('This needs a transaction: add @Transactional() to the method.');
    return place;
  }
}
