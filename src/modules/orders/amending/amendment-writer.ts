import { Injectable } from '@nestjs/common';
import { Database, Transactional } from '../../../common/database/index.js';
import { groupBy } from '../../../common/lists/index.js';
import { type LedgerEntry, type Movement, StockLedger } from '../../stock/index.js';
import { OnUserErased, UsersService } from '../../users/index.js';
import type { OrderChange } from '../changes/order-change.js';
import { OrderChanges } from '../changes/order-changes.js';
import { AMENDABLE_COLUMNS, type OrderPatch, type OrderRow, toOrder } from '../order-row.js';
import type { Order } from '../order.js';
import { type Action, type Transition, transition } from './transition.js';

export interface Amendment {
  readonly orderId: string;
  readonly productId: number;
  readonly action: Action;
}

export interface AmendmentResult extends Transition {
  readonly order: Order;
}

/** Where an order's units are counted. */
const PLACE_IN_STOCK = {
  held: 'held',
  confirmed: 'sold',
  cancelled: 'available',
  expired: 'available',
} as const;

/** Commits batches of amendments, each under the stock locks of its products. */
@Injectable()
export class AmendmentWriter {
  constructor(
    private readonly database: Database,
    private readonly stock: StockLedger,
    private readonly changes: OrderChanges,
    private readonly users: UsersService,
  ) {}

  /** Applies amendments to one product's orders, in the sequence in which they arrived. */
  @Transactional()
  async applyAll(
    productId: number,
    amendments: Amendment[],
  ): Promise<Map<Amendment, AmendmentResult>> {
    await this.stock.lock(productId);
    return this.applyUnderLock(amendments);
  }

  /**
   * Applies amendments for many products in one commit. Skips products whose stock another
   * transaction has locked.
   */
  @Transactional()
  async applyToIdle(amendments: Amendment[]): Promise<Map<Amendment, AmendmentResult>> {
    const idle = await this.stock.lockIdle(amendments.map(({ productId }) => productId));
    if (idle.size === 0) return new Map();
    return this.applyUnderLock(amendments.filter(({ productId }) => idle.has(productId)));
  }

  /**
   * An order's metadata may hold an address. This also locks the user's orders that have no
   * metadata, so that a concurrent confirmation commits either before the erasure or after it.
   */
  @OnUserErased()
  async clearMetadata(userId: number): Promise<void> {
    await this.database.execute('UPDATE orders SET metadata = NULL WHERE user_id = ?', [userId]);
  }

  private async applyUnderLock(amendments: Amendment[]): Promise<Map<Amendment, AmendmentResult>> {
    const rows = await this.database.query<OrderRow & { now: Date }>(
      'SELECT *, UTC_TIMESTAMP(3) AS now FROM orders WHERE id IN (?)',
      [amendments.map(({ orderId }) => Number(orderId))],
    );
    const orders = new Map(rows.map((row) => [row.id, toOrder(row)]));
    const erased = await this.erasedBuyersOf(amendments);
    const results = new Map<Amendment, AmendmentResult>();
    const patches = new Map<string, OrderPatch>();
    const movements: Movement[] = [];
    const changes: OrderChange[] = [];

    for (const amendment of amendments) {
      const before = orders.get(amendment.orderId);
      // With another product's id, the amendment would run under the wrong stock lock.
      if (before?.productId !== amendment.productId) continue;
      const { now } = rows[0]!;
      // The payment is still confirmed, but an erased buyer's address is not stored again.
      const withheld = erased.has(before.userId) && { metadata: null };
      const { change, refusal } = transition(before, { ...amendment.action, ...withheld }, now);
      const order = { ...before, ...change?.patch };
      results.set(amendment, { order, change, refusal });
      if (!change) continue;
      orders.set(order.id, order);
      patches.set(order.id, { ...patches.get(order.id), ...change.patch });
      movements.push(movementBetween(before, order));
      changes.push({ type: change.type, at: now, order });
    }
    if (changes.length === 0) return results;

    await this.save(patches);
    await this.stock.move(movements);
    // Units that are not restocked have just moved to `available`. Remove them from there and from
    // the total, in the same commit.
    const writtenOff = changes
      .map(({ order }) => order)
      .filter(({ restocked }) => restocked === false);
    for (const [productId, gone] of groupBy(writtenOff, (order) => order.productId)) {
      await this.stock.adjust(productId, gone.map(toWriteOff));
    }
    await this.changes.publish(changes);
    return results;
  }

  /**
   * Finds the erased buyers among the orders that are about to get metadata. It locks the orders
   * and not the users, since other transactions may hold the users' locks.
   */
  private async erasedBuyersOf(amendments: Amendment[]): Promise<Set<number>> {
    const orderIds = amendments
      .filter(({ action }) => action.kind === 'confirm' && action.metadata != null)
      .map(({ orderId }) => Number(orderId));
    if (orderIds.length === 0) return new Set();
    const rows = await this.database.query<{ user_id: string }>(
      'SELECT user_id FROM orders FORCE INDEX (PRIMARY) WHERE id IN (?) FOR UPDATE',
      [orderIds],
    );
    return this.users.erasedAmong(rows.map((row) => Number(row.user_id)));
  }

  /** Saves all patches with one UPDATE, even if they change different columns. */
  private async save(patches: ReadonlyMap<string, OrderPatch>): Promise<void> {
    const assignments: string[] = [];
    const parameters: unknown[] = [];
    for (const [field, column] of Object.entries(AMENDABLE_COLUMNS)) {
      let cases = '';
      for (const [id, patch] of patches) {
        const value = patch[field as keyof OrderPatch];
        if (value == null) continue;
        cases += ' WHEN ? THEN ?';
        parameters.push(Number(id), field === 'metadata' ? JSON.stringify(value) : value);
      }
      if (cases) assignments.push(`${column} = CASE id${cases} ELSE ${column} END`);
    }
    await this.database.execute(`UPDATE orders SET ${assignments.join(', ')} WHERE id IN (?)`, [
      ...parameters,
      [...patches.keys()].map(Number),
    ]);
  }
}

function movementBetween(before: Order, { productId, status, quantity }: Order): Movement {
  return {
    productId,
    from: PLACE_IN_STOCK[before.status],
    to: PLACE_IN_STOCK[status],
    units: quantity,
  };
}

function toWriteOff({ id, quantity, cancelReason }: Order): LedgerEntry {
  return { delta: -quantity, reason: cancelReason!, orderId: id };
}
