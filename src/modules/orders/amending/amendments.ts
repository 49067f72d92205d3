import { Injectable } from '@nestjs/common';
import { Batched } from '../../../common/batching/index.js';
import { found } from '../../../common/http/index.js';
import type { Order } from '../order.js';
import { toError } from '../refusals.js';
import { type Amendment, type AmendmentResult, AmendmentWriter } from './amendment-writer.js';
import type { Action } from './transition.js';

/**
 * Confirms, extends and cancels orders. Concurrent calls for one product are committed together, so
 * a rush of payments takes one connection and takes the stock lock once.
 */
@Injectable()
export class Amendments {
  constructor(private readonly writer: AmendmentWriter) {}

  /** Returns the order after the action, or throws a `Problem` if its status forbids the action. */
  async apply({ id: orderId, productId }: Order, action: Action): Promise<Order> {
    const amendment = { orderId, productId, action };
    const results = await this.applyTogether([amendment]);
    const { order, refusal } = found(results.get(amendment), 'order');
    if (refusal) throw toError(refusal);
    return order;
  }

  @Batched({ partition: (amendment: Amendment) => amendment.productId, concurrency: 1 })
  private applyTogether(amendments: Amendment[]): Promise<Map<Amendment, AmendmentResult>> {
    return this.writer.applyAll(amendments[0]!.productId, amendments);
  }
}
