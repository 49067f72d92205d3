import { Injectable } from '@nestjs/common';
import { Database, type Statement } from '../../../common/database/index.js';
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

interface LockRow {
  name: RowLock;
  is_locked: unknown;
}

const kindOf = (lock: RowLock) => lock.slice(0, lock.indexOf(':')) as Kind;
const idOf = (lock: RowLock) => Number(lock.slice(lock.indexOf(':') + 1));
const isBalance = (lock: RowLock) => lock.startsWith('points:');
const nameOf = ({ name }: LockRow) => name;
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
      await this.query(selects(ofOneKind, 'FOR UPDATE'));
    }
  }

  /** Takes the free locks in one statement, and returns those that other transactions hold. */
  async takeFree(locks: readonly RowLock[]): Promise<Set<RowLock>> {
    // Most buyers have no balance yet, so the same statement tells which balances exist.
    const balances = locks.filter(isBalance);
    const rows = await this.query([
      ...selects(locks, 'FOR UPDATE SKIP LOCKED'),
      ...selects(balances, ''),
    ]);
    const taken = new Set(rows.filter((row) => row.is_locked).map(nameOf));
    const skipped = locks.filter((lock) => !taken.has(lock) && !isBalance(lock));
    const present = [...rows, ...(await this.query(selects(skipped, '')))];
    return new Set(present.map(nameOf).filter((lock) => !taken.has(lock)));
  }

  private async query(parts: readonly Statement[]): Promise<LockRow[]> {
    if (parts.length === 0) return [];
    return this.database.query(
      parts.map(([sql]) => sql).join(' UNION ALL '),
      parts.map(([, ids]) => ids),
    );
  }
}

function selects(locks: readonly RowLock[], locking: string): Statement[] {
  return [...groupBy(locks, kindOf)].map(([kind, ofKind]) => {
    const { from, id } = KINDS[kind];
    const columns = `CONCAT('${kind}:', ${id}) AS name, ${locking ? 1 : 'NULL'} AS is_locked`;
    return [`(SELECT ${columns} FROM ${from} WHERE ${id} IN (?) ${locking})`, ofKind.map(idOf)];
  });
}
