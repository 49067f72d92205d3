import { type Database, isOutage } from '../../../common/database/index.js';
import { chunks } from '../../../common/lists/index.js';
import type { TransactionContext } from '../../../common/transactions/index.js';
import { Miss, missesOf } from './contention.js';
import type { ConnectionShare } from './order-connections.js';
import type { RowLock, RowLocks } from './row-locks.js';

/** What a group commit does with its items. */
export interface BatchWork<Item, Result> {
  /** Every row that `write` changes or relies on for this item. */
  locksOf(item: Item): RowLock[];
  /** Answers the items that need no lock, before the transaction begins. */
  answerEarly?(items: Item[]): Promise<ReadonlyMap<Item, Result>>;
  /** Runs in a transaction that holds the items' locks. Returns a result for each, in sequence. */
  write(items: Item[]): Promise<Result[]>;
  /** Whether the error comes from a race, which `write` will see the outcome of if it runs again. */
  isRace(error: unknown): boolean;
}

/** One item in one batch. */
export interface Entry<Item, Result> {
  readonly item: Item;
  readonly locks: readonly RowLock[];
  /** The locks that its batch waits for. The batch takes any others only if they are free. */
  readonly waitFor: readonly RowLock[];
  readonly resolve: (outcome: Result | Miss) => void;
  readonly reject: (error: unknown) => void;
}

/** Locks, writes and commits one batch, and settles each of its entries. */
export class BatchTransaction<Item, Result> {
  constructor(
    private readonly work: BatchWork<Item, Result>,
    private readonly connections: ConnectionShare,
    private readonly database: Database,
    private readonly transactions: TransactionContext,
    private readonly rowLocks: RowLocks,
  ) {}

  /**
   * Resolves once the batch has given up its locks, and never rejects. Its entries may be settled
   * later, since a commit that changes points or coupons then waits for their eviction.
   */
  run(batch: Entry<Item, Result>[]): Promise<void> {
    return new Promise((onCommitted) => {
      void this.settle(batch, onCommitted)
        .catch((error: unknown) => batch.forEach(({ reject }) => reject(error)))
        .finally(onCommitted);
    });
  }

  /**
   * Writes one item in the caller's transaction, which waits for all of the item's locks. It refuses
   * a transaction at another isolation level, whose reads could miss what the locks had waited for.
   */
  runAlone(item: Item): Promise<Result> {
    const lockAndWrite = async () => {
      await this.rowLocks.waitFor(this.work.locksOf(item));
      return (await this.work.write([item]))[0]!;
    };
    return this.database.transaction(lockAndWrite, { isolation: 'READ COMMITTED' });
  }

  private async withoutEarlyAnswers(entries: Entry<Item, Result>[]) {
    const { work } = this;
    if (!work.answerEarly) return entries;
    const answers = await this.connections.run(() => work.answerEarly!(entries.map(itemOf)));
    if (answers.size === 0) return entries;
    for (const { item, resolve } of entries) if (answers.has(item)) resolve(answers.get(item)!);
    return entries.filter(({ item }) => !answers.has(item));
  }

  private async settle(batch: Entry<Item, Result>[], onCommitted: () => void): Promise<void> {
    const entries = await this.withoutEarlyAnswers(batch);
    if (entries.length === 0) return;
    const commit = () => this.commit(entries, onCommitted);
    if (entries[0]!.waitFor.length === 0) return commit();
    await this.connections.lockWaits
      .run(commit)
      .catch(() => entries.forEach(({ resolve }) => resolve(new Miss([]))));
  }

  /** After a failure it commits each half by itself, until only the items at fault are left. */
  private async commit(entries: Entry<Item, Result>[], onCommitted?: () => void): Promise<void> {
    const write = () =>
      this.transactions.run((transaction) => {
        if (onCommitted) transaction.afterEnd(ifCommitted(onCommitted));
        return this.lockAndWrite(entries);
      });
    try {
      const retryOn = (error: unknown) => this.work.isRace(error);
      const outcomes = await this.connections.run(() =>
        this.database.transaction(write, { retryOn }),
      );
      entries.forEach(({ resolve }, index) => resolve(outcomes[index]!));
    } catch (error) {
      if (entries.length === 1 || isOutage(error))
        return entries.forEach(({ reject }) => reject(error));
      for (const half of chunks(entries, Math.ceil(entries.length / 2))) await this.commit(half);
    }
  }

  private async lockAndWrite(entries: Entry<Item, Result>[]): Promise<(Result | Miss)[]> {
    const { waitFor } = entries[0]!;
    const needs = entries.map(({ locks }) => locks);
    const others = new Set<RowLock>();
    for (const locks of needs) for (const lock of locks) others.add(lock);
    for (const lock of waitFor) others.delete(lock);
    await this.rowLocks.waitFor(waitFor);
    const busy = await this.rowLocks.takeFree([...others]);
    if (busy.size === 0) return this.work.write(entries.map(itemOf));

    const misses = missesOf(needs, busy);
    const ready = entries.filter((_, index) => !misses[index]).map(itemOf);
    const results = ready.length > 0 ? await this.work.write(ready) : [];
    return misses.map((miss) => miss ?? results.shift()!);
  }
}

/**
 * A closure made inside `commit` would keep the batch's requests reachable from the transaction,
 * which outlives them. Collecting them later costs a quarter more CPU for each order.
 */
function ifCommitted(listener: () => void) {
  return (isCommitted: boolean) => Promise.resolve(isCommitted ? listener() : undefined);
}

function itemOf<Item>({ item }: { readonly item: Item }): Item {
  return item;
}
