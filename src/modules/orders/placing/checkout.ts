import { Injectable } from '@nestjs/common';
import { validate } from '../../../common/http/index.js';
import { Callers } from '../../../common/resilience/index.js';
import { type NewOrder, placementSchema } from '../order.schemas.js';
import type { Placement } from './placement-writer.js';
import { Placements } from './placements.js';

/** Places orders for your own modules, whose arguments no route has validated. */
@Injectable()
export class Checkout {
  constructor(
    private readonly placements: Placements,
    private readonly callers: Callers,
  ) {}

  /** Resolves once the order is committed. A repeat with the same key returns the same order. */
  async place(
    userId: number,
    idempotencyKey: string,
    wanted: NewOrder,
    caller = this.callers.current,
  ): Promise<Placement> {
    const { lines, productId, quantity, couponId, points } = wanted;
    validate(
      placementSchema,
      { userId, idempotencyKey, lines, productId, quantity, couponId, points },
      'order',
    );
    return this.placements.place(userId, idempotencyKey, wanted, { caller });
  }
}
