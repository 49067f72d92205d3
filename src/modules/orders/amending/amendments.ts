import { Injectable } from '@nestjs/common';
import { found, validate } from '../../../common/http/index.js';
import type { Caller } from '../../../common/resilience/index.js';
import { AdminEvents } from '../../events/index.js';
import { type GroupCommit, GroupCommits } from '../committing/group-commit.js';
import { OrderConnections } from '../committing/order-connections.js';
import { orderIdSchema } from '../order-id.js';
import type { Order } from '../order.js';
import type { NewRefund } from '../order.schemas.js';
import type { Refund } from '../refunds/refund.js';
import { toError } from '../refusals.js';
import { type Action, actionSchema } from './action.js';
import type { Amendment, AmendmentResult } from './amendment-plan.js';
import { AmendmentReads } from './amendment-reads.js';
import { AmendmentWriter } from './amendment-writer.js';
import type { OrderRef } from './order-ref.js';

/**
 * Confirms, extends, cancels, refunds and updates orders. Concurrent calls are committed together,
 * so a rush of payments takes one connection and takes each stock lock once.
 */
@Injectable()
export class Amendments {
  private readonly commits: GroupCommit<Amendment, AmendmentResult>;

  constructor(
    groupCommits: GroupCommits,
    writer: AmendmentWriter,
    connections: OrderConnections,
    private readonly reads: AmendmentReads,
    private readonly events: AdminEvents,
  ) {
    this.commits = groupCommits.create('Amendments.apply', writer, connections.forRequests);
  }

  /**
   * Takes an order or its id. Returns the order after the action, or throws a `Problem` if its status
   * forbids the action.
   */
  async apply(order: Order | string, action: Action, caller?: Caller): Promise<Order> {
    return (await this.commit(order, action, caller)).order!;
  }

  /** Refunds some units of a confirmed order. A repeat with the same key returns the same refund. */
  async refund(
    order: Order | string,
    idempotencyKey: string,
    wanted: NewRefund,
  ): Promise<{ refund: Refund; replayed: boolean }> {
    const { refund, change } = await this.commit(order, {
      ...wanted,
      kind: 'refund',
      idempotencyKey,
    });
    return { refund: refund!, replayed: !change };
  }

  private async commit(
    orderOrId: Order | string,
    given: Action,
    caller?: Caller,
  ): Promise<AmendmentResult> {
    // Your own modules call this too, with no route's checks in front.
    const action = validate(actionSchema, given, 'action');
    // A batch belongs to no request, so each amendment carries its own actor.
    const actor = this.events.currentActor(caller);
    const order =
      orderOrId && typeof orderOrId === 'object' ? orderOrId : await this.refOf(String(orderOrId));
    const result = await this.commits.submit({ order, action, actor }, caller);
    if (result.refusal) throw toError(result.refusal);
    return result;
  }

  private async refOf(given: string): Promise<OrderRef> {
    const id = validate(orderIdSchema, given, 'order');
    return found((await this.reads.refs([id])).get(id), 'order');
  }
}
