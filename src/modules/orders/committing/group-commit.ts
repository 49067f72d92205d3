import { Injectable } from '@nestjs/common';
import { type Batcher, Batchers } from '../../../common/batching/index.js';
import { Database } from '../../../common/database/index.js';
import { waitAtMost } from '../../../common/lifecycle/index.js';
import { type Caller, overloaded } from '../../../common/resilience/index.js';
import { extendSharedSpan } from '../../../common/tracing/index.js';
import { TransactionContext } from '../../../common/transactions/index.js';
import { BatchTransaction, type BatchWork, type Entry } from './batch-transaction.js';
import { Contention, Miss, NO_LOCKS } from './contention.js';
import type { ConnectionShare } from './order-connections.js';
import { type RowLock, RowLocks } from './row-locks.js';

export const MAX_BATCH_SIZE = 500;
const MAX_WAITING = 10_000;
const MAX_WAIT_MS = 3_000;
/** The shared queue sends its next batch early once a batch has run for this long. */
const SLOW_BATCH_MS = 100;
const MAX_SHARED_BATCHES = 3;

/**
 * Commits concurrent items together, whatever rows they need.
 *
 * Items wait in one shared queue, whose batches never wait for a lock: they leave out the items
 * whose rows are locked. Those try again, or move to a queue for the lock that they need, whose
 * batches do wait for it. So a locked row delays only the items that need it.
 */
export class GroupCommit<Item, Result> {
  private readonly batcher: Batcher<Entry<Item, Result>, never>;
  private readonly sharedBatches = new Set<Promise<void>>();
  /** How many items are in each lock's queue. */
  private readonly queueSizes = new Map<string, number>();

  constructor(
    private readonly name: string,
    private readonly work: BatchWork<Item, Result>,
    private readonly transaction: BatchTransaction<Item, Result>,
    private readonly database: Database,
    batchers: Batchers,
    { sharedQueues }: ConnectionShare,
  ) {
    this.batcher = batchers.create(
      name,
      (entries) => this.send(entries).then(() => new Map<never, never>()),
      {
        partition: ({ waitFor }: Entry<Item, Result>) => waitFor.join(),
        gate: (lock, dispatch) =>
          lock ? dispatch() : sharedQueues.run(() => waitAtMost(dispatch(), SLOW_BATCH_MS)),
        concurrency: 1,
        maxSize: MAX_BATCH_SIZE,
        maxWaiting: MAX_WAITING,
        maxWait: MAX_WAIT_MS,
      },
    );
  }

  /** Inside a transaction, the item is written by itself, as part of that transaction. */
  async submit(item: Item, caller?: Caller): Promise<Result> {
    if (this.database.inTransaction) return this.transaction.runAlone(item);
    const since = performance.now();
    const locks = this.work.locksOf(item);
    // An item joins those that are waiting for one of its locks, and does not overtake them.
    const awaited = locks.find((lock) => this.queueSizes.has(lock));
    let waitFor = awaited ? [awaited] : NO_LOCKS;
    let contention: Contention | undefined;
    for (;;) {
      this.count(waitFor, 1);
      let outcome: Result | Miss;
      try {
        outcome = await new Promise((resolve, reject) => {
          this.batcher.submit([{ item, locks, waitFor, resolve, reject }], caller).catch(reject);
        });
      } finally {
        this.count(waitFor, -1);
      }
      if (!(outcome instanceof Miss)) return outcome;
      if (performance.now() - since > MAX_WAIT_MS) throw overloaded(this.name);
      waitFor = (contention ??= new Contention()).next(waitFor, outcome);
    }
  }

  /** How many items are in the queue for this lock alone. */
  waitingFor(lock: RowLock): number {
    return this.queueSizes.get(lock) ?? 0;
  }

  private count(waitFor: readonly RowLock[], change: number): void {
    if (waitFor.length === 0) return;
    const queue = waitFor.join();
    const size = (this.queueSizes.get(queue) ?? 0) + change;
    if (size > 0) this.queueSizes.set(queue, size);
    else this.queueSizes.delete(queue);
  }

  /**
   * Resolves when the queue may send its next batch. One batch at a time makes the largest batches,
   * but a slow one in the shared queue must not hold up every product.
   */
  private async send(entries: Entry<Item, Result>[]): Promise<void> {
    const { sharedBatches } = this;
    const batch = this.transaction.run(entries);
    extendSharedSpan(batch);
    if (entries[0]!.waitFor.length > 0) return batch;
    const running = batch.then(() => void sharedBatches.delete(running));
    sharedBatches.add(running);
    await waitAtMost(running, SLOW_BATCH_MS);
    if (sharedBatches.size >= MAX_SHARED_BATCHES) await Promise.race(sharedBatches);
  }
}

@Injectable()
export class GroupCommits {
  constructor(
    private readonly database: Database,
    private readonly transactions: TransactionContext,
    private readonly rowLocks: RowLocks,
    private readonly batchers: Batchers,
  ) {}

  /** @param name For errors, and the `batch` label of its metrics. */
  create<Item, Result>(
    name: string,
    work: BatchWork<Item, Result>,
    connections: ConnectionShare,
  ): GroupCommit<Item, Result> {
    const transaction = new BatchTransaction(
      work,
      connections,
      this.database,
      this.transactions,
      this.rowLocks,
    );
    return new GroupCommit(name, work, transaction, this.database, this.batchers, connections);
  }
}
