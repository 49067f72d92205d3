import { Injectable } from '@nestjs/common';
import { distinct } from '../../../common/lists/index.js';
import type { WantedLine } from '../../products/index.js';
import { type RowLock, RowLocks } from '../committing/row-locks.js';
import type { Order } from '../order.js';
import { toError } from '../refusals.js';
import type { Offers } from './offers.js';
import { PlacementReads } from './placement-reads.js';
import { PlacementWriter } from './placement-writer.js';

export interface TurnRequest {
  /** Names the order. It must not begin with a digit, as the keys of buyers' own orders do. */
  readonly key: string;
  readonly userId: number;
  readonly lines: readonly WantedLine[];
}

/**
 * Places the orders of a line, in the caller's transaction. The package does not export it, since it
 * orders past the line.
 */
@Injectable()
export class TurnOrders {
  constructor(
    private readonly rowLocks: RowLocks,
    private readonly reads: PlacementReads,
    private readonly writer: PlacementWriter,
  ) {}

  /** Locks a sale's products until the transaction ends, and returns their terms and stock. */
  async lock(productIds: readonly number[]): Promise<Offers> {
    await this.rowLocks.waitFor(productIds.map((id): RowLock => `product:${id}`));
    return this.reads.offers([{ productIds }]);
  }

  /** Call `lock` first. Returns each request's order, or the error that a buyer would have got. */
  async place(saleId: number, requests: readonly TurnRequest[]): Promise<(Order | Error)[]> {
    const results = await this.writer.write(
      requests.map(({ key, userId, lines }) => {
        const productIds = distinct([saleId, ...lines.map(({ productId }) => productId)]);
        return { key, userId, lines, productIds, couponId: null, points: 0, isTurn: true };
      }),
    );
    return results.map((result) => {
      if (result instanceof Error) return result;
      return 'code' in result ? toError(result) : result.order;
    });
  }
}
