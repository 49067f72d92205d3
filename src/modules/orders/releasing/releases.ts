import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { isOutage } from '../../../common/database/index.js';
import { distinct, sumBy } from '../../../common/lists/index.js';
import { saleIdOf } from '../../products/index.js';
import type { Action } from '../amending/action.js';
import type { Amendment, AmendmentResult } from '../amending/amendment-plan.js';
import { AmendmentWriter } from '../amending/amendment-writer.js';
import { type GroupCommit, GroupCommits, MAX_BATCH_SIZE } from '../committing/group-commit.js';
import { OrderConnections } from '../committing/order-connections.js';
import { toOrder } from '../order-row.js';
import { OrderTable } from '../order-table.js';
import type { Order } from '../order.js';

const MAX_PENDING = 4 * MAX_BATCH_SIZE;
/** A sale, or a locked row, with this many pending orders is given no more for now. */
const CROWD = MAX_BATCH_SIZE / 5;
/** The same for a sale with this many orders that have failed. */
const MAX_FAILED_OF_SALE = 2 * MAX_BATCH_SIZE;
const AFTER_ERROR_MS = 10_000;
/** Keeps a sweep from spinning on a MySQL that can be read but not written. */
const AFTER_OUTAGE_MS = 200;

const pause = (milliseconds: number) => sleep(milliseconds, undefined, { ref: false });

/**
 * Ends holds in the background, for the sweeps. They go on without an order while its amendment is
 * pending, and for some seconds after an error that was no outage.
 */
@Injectable()
export class Releases {
  private readonly commits: GroupCommit<Amendment, AmendmentResult>;
  private readonly pending = new Map<string, Order>();
  private readonly failed = new Map<string, Order>();
  private failure: Error | undefined;

  constructor(
    private readonly table: OrderTable,
    groupCommits: GroupCommits,
    writer: AmendmentWriter,
    connections: OrderConnections,
  ) {
    this.commits = groupCommits.create('Releases.start', writer, connections.forSweeps);
  }

  get isFull(): boolean {
    return this.pending.size >= MAX_PENDING;
  }

  /** The orders that sweeps should leave out. It is never empty, which SQL would not allow. */
  get busyOrderIds(): number[] {
    return [0, ...[...this.pending.keys(), ...this.failed.keys()].map(Number)];
  }

  /** The products and parents that are locked, have a backlog or keep failing. Never empty. */
  get busyProductIds(): number[] {
    const pending = [...this.pending.values()];
    const locked = distinct(pending.flatMap(productIdsOf)).filter(
      (id) => this.commits.waitingFor(`stock:${id}`) >= CROWD,
    );
    // A basket that waits for a locked row says nothing about its other products.
    const moving = pending.filter(
      (order) => !productIdsOf(order).some((id) => locked.includes(id)),
    );
    return [
      0,
      ...locked,
      ...salesWith(CROWD, moving),
      ...salesWith(MAX_FAILED_OF_SALE, this.failed.values()),
    ];
  }

  /** Resolves once the orders are pending. `ended` resolves when each has succeeded or failed. */
  async start(orderIds: readonly string[], action: Action): Promise<{ ended: Promise<unknown> }> {
    const rows = orderIds.length > 0 ? await this.table.read(orderIds) : [];
    return { ended: Promise.all(rows.map((row) => this.release(toOrder(row), action))) };
  }

  /** Throws the first error since the last call, so that the calling sweep reports it. */
  throwAnyFailure(): void {
    const { failure } = this;
    this.failure = undefined;
    if (failure) throw failure;
  }

  private async release(order: Order, action: Action): Promise<void> {
    this.pending.set(order.id, order);
    try {
      await this.commits.submit({ order, action });
    } catch (error) {
      this.failure ??= error as Error;
      if (isOutage(error)) await pause(AFTER_OUTAGE_MS);
      else void this.setAside(order);
    } finally {
      this.pending.delete(order.id);
    }
  }

  private async setAside(order: Order): Promise<void> {
    this.failed.set(order.id, order);
    await pause(AFTER_ERROR_MS);
    this.failed.delete(order.id);
  }
}

function productIdsOf({ lines }: Order): number[] {
  return lines.flatMap(({ productId, parentId }) => [productId, saleIdOf(productId, parentId)]);
}

/** The sales that have at least this many lines among the orders. */
function salesWith(least: number, orders: Iterable<Order>): number[] {
  const lines = [...orders].flatMap((order) => order.lines);
  const counts = sumBy(
    lines,
    ({ productId, parentId }) => saleIdOf(productId, parentId),
    () => 1,
  );
  return [...counts.keys()].filter((id) => counts.get(id)! >= least);
}
