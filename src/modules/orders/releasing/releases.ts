import { Injectable } from '@nestjs/common';
import { sumBy } from '../../../common/lists/index.js';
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
/** A sale with this many pending orders is given no more until those have ended. */
const MAX_PENDING_OF_SALE = MAX_BATCH_SIZE / 5;
const RETRY_AFTER_MS = 1_000;

/**
 * Ends holds in the background, for the sweeps. An order is pending until its amendment is
 * committed, or for a second after that has failed. Sweeps go on without it meanwhile.
 */
@Injectable()
export class Releases {
  private readonly commits: GroupCommit<Amendment, AmendmentResult>;
  private readonly pending = new Map<string, Order>();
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

  /** Never empty, since SQL does not allow an empty list. */
  get pendingOrderIds(): number[] {
    return [0, ...[...this.pending.keys()].map(Number)];
  }

  /** The sales that are locked, failing or have a backlog. Never empty. */
  get busySaleIds(): number[] {
    const lines = [...this.pending.values()].flatMap((order) => order.lines);
    const counts = sumBy(
      lines,
      ({ productId, parentId }) => saleIdOf(productId, parentId),
      () => 1,
    );
    return [0, ...[...counts.keys()].filter((id) => counts.get(id)! >= MAX_PENDING_OF_SALE)];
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
    const forget = () => this.pending.delete(order.id);
    this.pending.set(order.id, order);
    try {
      await this.commits.submit({ order, action });
      forget();
    } catch (error) {
      this.failure ??= error as Error;
      setTimeout(forget, RETRY_AFTER_MS).unref();
    }
  }
}
