import { Injectable } from '@nestjs/common';
import { Database } from '../../../common/database/index.js';
import { groupBy } from '../../../common/lists/index.js';

/**
 * The rows that orders lock, in the sequence in which a transaction may wait for them. The index is
 * forced, since a scan of a small table would also wait for rows that it does not want.
 */
const KINDS = {
  /** A product's stock row and its own row, so that its terms cannot change under an order. */
  product: {
    from: 'stock FORCE INDEX (PRIMARY) STRAIGHT_JOIN products FORCE INDEX (PRIMARY) ON id = product_id',
    id: 'product_id',
  },
  stock: { from: 'stock FORCE INDEX (PRIMARY)', id: 'product_id' },
  order: { from: 'orders FORCE INDEX (PRIMARY)', id: 'id' },
  coupon: { from: 'coupons FORCE INDEX (PRIMARY)', id: 'id' },
  points: { from: 'point_balances FORCE INDEX (PRIMARY)', id: 'user_id' },
};

type Kind = keyof typeof KINDS;

/** Such as `stock:7`. */
export type RowLock = `${Kind}:${number | string}`;

const kindOf = (lock: RowLock) => lock.slice(0, lock.indexOf(':')) as Kind;
const idOf = (lock: RowLock) => Number(lock.slice(lock.indexOf(':') + 1));
const rankOf = (lock: RowLock) => Object.keys(KINDS).indexOf(kindOf(lock));

export function inLockOrder(locks: Iterable<RowLock>): RowLock[] {
  return [...locks].sort((a, b) => rankOf(a) - rankOf(b) || idOf(a) - idOf(b));
}

/** Locks rows until the caller's transaction ends. A row that does not exist needs no lock. */
@Injectable()
export class RowLocks {
  constructor(private readonly database: Database) {}

  /** Every transaction waits in the same sequence, so two never wait for each other. */
  async waitFor(locks: readonly RowLock[]): Promise<void> {
    for (const ofOneKind of groupBy(inLockOrder(locks), kindOf).values()) {
      await this.select(ofOneKind, 'FOR UPDATE');
    }
  }

  /** Takes the free locks in one statement, and returns those that other transactions hold. */
  async takeFree(locks: readonly RowLock[]): Promise<Set<RowLock>> {
    const taken = await this.select(locks, 'FOR UPDATE SKIP LOCKED');
    return this.select(
      locks.filter((lock) => !taken.has(lock)),
      '',
    );
  }

  private async select(locks: readonly RowLock[], locking: string): Promise<Set<RowLock>> {
    if (locks.length === 0) return new Set();
    const byKind = [...groupBy(locks, kindOf)];
    const selects = byKind.map(([kind]) => {
      const { from, id } = KINDS[kind];
      return `(SELECT CONCAT('${kind}:', ${id}) AS name FROM ${from} WHERE ${id} IN (?) ${locking})`;
    });
    const rows = await this.database.query<{ name: RowLock }>(
      selects.join(' UNION ALL '),
      byKind.map(([, ofKind]) => ofKind.map(idOf)),
    );
    return new Set(rows.map(({ name }) => name));
  }
}
