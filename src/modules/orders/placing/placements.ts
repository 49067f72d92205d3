import { Injectable } from '@nestjs/common';
import { isOutage } from '../../../common/database/index.js';
import type { Caller } from '../../../common/resilience/index.js';
import { mergeLines, ProductsService, saleIdOf } from '../../products/index.js';
import { ReservationsService } from '../../reservations/index.js';
import { type GroupCommit, GroupCommits } from '../committing/group-commit.js';
import { OrderConnections } from '../committing/order-connections.js';
import { type NewOrder } from '../order.schemas.js';
import { toError } from '../refusals.js';
import type { OrderRequest } from './order-request.js';
import { type Placement, type PlacementResult, PlacementWriter } from './placement-writer.js';

/** Places orders by group commit: one transaction for all the requests that are waiting. */
@Injectable()
export class Placements {
  private readonly commits: GroupCommit<OrderRequest, PlacementResult>;

  constructor(
    private readonly products: ProductsService,
    private readonly reservations: ReservationsService,
    groupCommits: GroupCommits,
    writer: PlacementWriter,
    connections: OrderConnections,
  ) {
    this.commits = groupCommits.create('Checkout.place', writer, connections.forRequests);
  }

  /** Like `Checkout.place`, for arguments that have been validated. */
  async place(
    userId: number,
    idempotencyKey: string,
    { lines: given, productId, quantity, couponId, points }: NewOrder,
    { caller, isSignedIn }: Pick<OrderRequest, 'caller' | 'isSignedIn'>,
  ): Promise<Placement> {
    const lines = given ? mergeLines(given) : [{ productId: productId!, quantity: quantity! }];

    const productIds = lines.map((line) => line.productId);
    // Nearly every order has one line, and `find` is much cheaper than `findMany`.
    const products = given
      ? (await this.products.findMany(productIds)).values()
      : [await this.products.find(productId!)];
    let needReservations: Set<number> | undefined;
    for (const product of products) {
      if (!product) continue;
      const saleId = saleIdOf(product.id, product.parentId);
      if (!productIds.includes(saleId)) productIds.unshift(saleId);
      if (product.requiresReservation && product.allocation === 'race') {
        (needReservations ??= new Set()).add(saleId);
      }
    }
    const request: OrderRequest = {
      userId,
      key: `${userId}:${idempotencyKey}`,
      lines,
      couponId: couponId ?? null,
      points: points ?? 0,
      productIds,
      hasReserved:
        needReservations && (await this.checkReservations(needReservations, userId, caller)),
      isSignedIn,
      caller,
    };
    const result = await this.commits.submit(request, caller);
    if (result instanceof Error) throw result;
    if ('code' in result) throw toError(result);
    return result;
  }

  /** An outage does not fail the request yet, since it may be a replay, which needs no reservation. */
  private async checkReservations(
    saleIds: ReadonlySet<number>,
    userId: number,
    caller: Caller | undefined,
  ) {
    const answers = new Map<number, boolean>();
    const check = async (saleId: number) => {
      try {
        answers.set(saleId, await this.reservations.hasReserved(saleId, userId, caller));
      } catch (error) {
        if (!isOutage(error)) throw error;
      }
    };
    await Promise.all([...saleIds].map(check));
    return answers;
  }
}
