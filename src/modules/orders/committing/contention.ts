import { inLockOrder, type RowLock } from './row-locks.js';

/** A lock is popular if at least this share of a batch's items missed it. */
const POPULAR_SHARE = 0.1;
/** How often an item tries again with the next batch before it waits for an unpopular lock. */
const MAX_MISSES = 4;

export const NO_LOCKS: readonly RowLock[] = [];

/** Why an item was left out of its batch: other transactions hold some of its locks. */
export class Miss {
  constructor(
    /** In lock order. It is empty if the batch got no turn to wait for its locks. */
    readonly locks: readonly RowLock[],
    readonly popular?: RowLock,
  ) {}
}

/** Returns a `Miss` for each item that needs a busy lock, and `undefined` for the others. */
export function missesOf(
  needs: readonly (readonly RowLock[])[],
  busy: ReadonlySet<RowLock>,
): (Miss | undefined)[] {
  const missed = needs.map((locks) => inLockOrder(locks.filter((lock) => busy.has(lock))));
  const counts = new Map<RowLock, number>();
  for (const lock of missed.flat()) counts.set(lock, (counts.get(lock) ?? 0) + 1);
  const isPopular = (lock: RowLock) => counts.get(lock)! >= needs.length * POPULAR_SHARE;
  return missed.map((locks) =>
    locks.length > 0 ? new Miss(locks, locks.find(isPopular)) : undefined,
  );
}

/** Chooses the locks that one item's next batch waits for. */
export class Contention {
  private misses = 0;
  private readonly obtained = new Set<RowLock>();

  /** @param waitedFor What the batch that missed had waited for. */
  next(waitedFor: readonly RowLock[], { locks, popular }: Miss): readonly RowLock[] {
    if (locks.length === 0) return NO_LOCKS;
    for (const lock of waitedFor) this.obtained.add(lock);
    // Most locks are free again by the next batch, which the item can join at no cost.
    if (!popular && ++this.misses <= MAX_MISSES) return waitedFor;
    // Wait for a new lock alone: if it is never freed, the batch must not be holding any other.
    const untried = [popular ?? locks[0]!, ...locks].find((lock) => !this.obtained.has(lock));
    return untried ? [untried] : inLockOrder(this.obtained);
  }
}
