import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, Logger } from '@nestjs/common';
import { DataSource, type EntityManager } from 'typeorm';
import { Scope } from '../lifecycle/index.js';
import { describeError } from '../observability/index.js';
import { Callers } from '../resilience/index.js';
import { isDeadlock, mysqlUnavailable } from './errors.js';
import { type Joinable, joinDataSource } from './join-data-source.js';
import { Lanes } from './lanes.js';
import { type Isolation, type ManagerWork, type Place, Transaction } from './transaction.js';
import type { Hook } from './unit-of-work.js';

export interface TransactionOptions {
  /** Default: `READ COMMITTED`. A joined transaction keeps the level that it has. */
  readonly isolation?: Isolation;
  /** Errors, besides a deadlock, after which to run again, unless the work may have committed. */
  readonly retryOn?: (error: unknown) => boolean;
}

const MAX_ATTEMPTS = 8;
/** When one branch of a `Promise.all` fails, the others must fail too, not write on their own. */
const STRAGGLER_MS = 10_000;

/** Opens, commits and retries transactions, and knows which one the current work is in. */
@Injectable()
export class Transactions implements Joinable {
  private readonly logger = new Logger(Transactions.name);
  private readonly scope = new Scope<Place>(STRAGGLER_MS);
  /** The transaction of the `save` or `remove` in hand, which TypeORM itself starts and ends. */
  private readonly persisting = new Scope<Transaction>();

  constructor(
    private readonly dataSource: DataSource,
    private readonly lanes: Lanes,
    private readonly callers: Callers,
  ) {
    joinDataSource(dataSource, this);
  }

  get current(): Place | undefined {
    const place = this.scope.current;
    const unit = place?.unit.open;
    return unit && (unit === place.unit ? place : { ...place, unit });
  }

  async run<T>(work: () => Promise<T>, options: TransactionOptions = {}): Promise<T> {
    if (this.current) return this.current.unit.join(work);
    // From a subscriber or a listener. On its own, an eviction would come before the save's commit.
    const saving = this.persisting.current;
    if (saving?.isOpen) return saving.outermost.join(() => saving.enter(work));
    const { isolation = 'READ COMMITTED', retryOn } = options;
    for (let attempt = 1; ; attempt++) {
      let transaction: Transaction | undefined;
      try {
        return await this.begin(isolation, () => {
          transaction = this.current?.transaction;
          return work();
        });
      } catch (error) {
        if (transaction?.mayHaveCommitted) throw error;
        if (!isDeadlock(error) && !retryOn?.(error)) throw error;
        if (attempt === MAX_ATTEMPTS) throw isDeadlock(error) ? mysqlUnavailable(error) : error;
        await sleep(Math.random() * 2 ** attempt);
      }
    }
  }

  detached<T>(work: () => T): T {
    const { scope, persisting, lanes, callers } = this;
    return scope.leave(() => persisting.leave(() => lanes.chosen.leave(() => callers.leave(work))));
  }

  /** Runs `work` once, in a new transaction. */
  begin<T>(isolation: Isolation, work: (manager: EntityManager) => Promise<T>): Promise<T> {
    return this.onNewRunner(async (transaction) => {
      const { runner } = transaction;
      try {
        await runner.startTransaction(isolation);
        return await transaction.enter(async () => {
          const result = await work(runner.manager);
          await runner.commitTransaction();
          return result;
        });
      } catch (error) {
        await transaction.rollBack();
        throw error;
      }
    });
  }

  /** Runs a `save` or `remove` as TypeORM would, but so that `run` can join its transaction. */
  persist(work: ManagerWork): Promise<unknown> {
    return this.onNewRunner((transaction) =>
      this.persisting.run(transaction, () => work(transaction.runner.manager)),
    );
  }

  private async onNewRunner<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    const transaction = new Transaction(this.runnerOnPrimary(), this.scope);
    try {
      return await work(transaction);
    } finally {
      // Released first, since a hook may need the pool's last connection.
      await transaction.release();
      if (transaction.mayHaveCommitted) {
        await this.runHooks(transaction.outermost.afterCommit.evictions);
        await this.runHooks(transaction.outermost.afterCommit.others);
      }
    }
  }

  private runnerOnPrimary() {
    const { chosen, background } = this.lanes;
    const create = () => this.dataSource.createQueryRunner();
    return chosen.current === background ? create() : chosen.leave(create);
  }

  private async runHooks(hooks: Set<Hook>): Promise<void> {
    await Promise.all(
      [...hooks].map((hook) =>
        this.detached(async () => hook()).catch((error: unknown) => {
          this.logger.error(`An after-commit hook failed: ${describeError(error)}`);
        }),
      ),
    );
  }
}
