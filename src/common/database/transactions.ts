import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, Logger } from '@nestjs/common';
import { DataSource, type EntityManager } from 'typeorm';
import { Scope } from '../lifecycle/index.js';
import { describeError } from '../observability/index.js';
import { Callers } from '../resilience/index.js';
import { isDeadlock, mysqlUnavailable } from './errors.js';
import { type Joinable, joinDataSource } from './join-data-source.js';
import { Lanes } from './lanes.js';
import { type Isolation, type Place, Transaction } from './transaction.js';
import type { Hook } from './unit-of-work.js';

export interface TransactionOptions {
  /** Default: `READ COMMITTED`. A joined transaction keeps the level that it has. */
  readonly isolation?: Isolation;
  /** Errors, besides a deadlock, after which the work is rolled back and run again. */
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

  constructor(
    private readonly dataSource: DataSource,
    private readonly lanes: Lanes,
    private readonly callers: Callers,
  ) {
    joinDataSource(dataSource, this);
  }

  get current(): Place | undefined {
    const place = this.scope.current;
    return place?.unit.isComplete ? undefined : place;
  }

  async run<T>(work: () => Promise<T>, options: TransactionOptions = {}): Promise<T> {
    if (this.current) return this.current.unit.join(work);
    const { isolation = 'READ COMMITTED', retryOn } = options;
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.begin(isolation, () => work());
      } catch (error) {
        if (!isDeadlock(error) && !retryOn?.(error)) throw error;
        if (attempt === MAX_ATTEMPTS) throw isDeadlock(error) ? mysqlUnavailable(error) : error;
        await sleep(Math.random() * 2 ** attempt);
      }
    }
  }

  detached<T>(work: () => T): T {
    return this.scope.leave(() => this.lanes.chosen.leave(() => this.callers.leave(work)));
  }

  /** Runs `work` once, in a new transaction. */
  async begin<T>(isolation: Isolation, work: (manager: EntityManager) => Promise<T>): Promise<T> {
    const transaction = new Transaction(this.runnerOnPrimary(), this.scope);
    const { runner, outermost } = transaction;
    let mayHaveCommitted = false;
    try {
      await runner.startTransaction(isolation);
      const result = await transaction.run(() => work(runner.manager));
      mayHaveCommitted = true;
      await runner.commitTransaction();
      return result;
    } catch (error) {
      if (outermost.failure) mayHaveCommitted = false;
      await transaction.rollBack();
      throw error;
    } finally {
      // Released first, since a hook may need the pool's last connection.
      await transaction.release();
      if (mayHaveCommitted) {
        await this.runHooks(outermost.afterCommit.evictions);
        await this.runHooks(outermost.afterCommit.others);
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
        this.detached(hook).catch((error: unknown) => {
          this.logger.error(`An after-commit hook failed: ${describeError(error)}`);
        }),
      ),
    );
  }
}
