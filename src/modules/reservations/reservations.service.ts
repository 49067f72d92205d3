import { Injectable } from '@nestjs/common';
import { Batched } from '../../common/batching/index.js';
import { Database } from '../../common/database/index.js';
import { found, Problem } from '../../common/http/index.js';
import { type Caller, UnavailableError } from '../../common/resilience/index.js';
import { WriteBuffers } from '../../common/write-buffer/index.js';
import { type Product, ProductsService, windowState } from '../products/index.js';
import { type Interest, reservations } from './reservations.buffer.js';
import type { ReservationStatus } from './reservations.schemas.js';

interface LookUp extends Interest {
  readonly caller?: Caller | undefined;
}

/** A reservation registers a user's interest during a product's window. It takes no stock. */
@Injectable()
export class ReservationsService {
  constructor(
    private readonly products: ProductsService,
    private readonly buffers: WriteBuffers,
    private readonly database: Database,
  ) {}

  /** Waits up to `waitMs` for the reservation to be stored. */
  async reserve(
    productId: number,
    userId: number,
    waitMs = 0,
    caller?: Caller,
  ): Promise<'pending' | 'confirmed'> {
    assertReservable(await this.products.getVisible(productId), new Date());
    const interest = { productId, userId };
    let status = await this.buffers.append(reservations, interest, caller);
    if (status === 'pending' && waitMs > 0) {
      const later = await this.statusAfter(waitMs, interest);
      status = later ?? (await this.buffers.append(reservations, interest));
    }
    if (status === 'pending') return 'pending';
    // A write that failed may be a repeat of a reservation that is already stored.
    if (status === 'stored' || (await this.isStored(interest))) return 'confirmed';
    throw new Problem(409, 'reservation_failed', 'The reservation could not be stored.');
  }

  /** Does not check the product, which may have been deleted or made a draft since. */
  async statusOf(productId: number, userId: number): Promise<ReservationStatus> {
    const status = found(await this.writeStatusOf({ productId, userId }), 'reservation');
    return status === 'stored' ? 'confirmed' : status;
  }

  /**
   * Also true for a pending reservation. Call it outside a transaction, so that look-ups are
   * batched.
   */
  hasReserved(productId: number, userId: number, caller?: Caller): Promise<boolean> {
    const interest = { productId, userId };
    return this.buffers.has(reservations, interest, () => this.isStored({ ...interest, caller }));
  }

  /**
   * Waits for the drain, and returns the status, or `undefined` if Redis lost the write meanwhile.
   */
  private async statusAfter(waitMs: number, interest: Interest) {
    try {
      await this.buffers.awaitDrain(reservations, interest, waitMs);
      return await this.writeStatusOf(interest);
    } catch (error) {
      // The reservation was accepted, even though its status cannot be read now.
      if (error instanceof UnavailableError) return 'pending';
      throw error;
    }
  }

  private writeStatusOf(interest: Interest) {
    return this.buffers.statusOf(reservations, interest, () => this.isStored(interest));
  }

  private async isStored(lookUp: LookUp): Promise<boolean> {
    return (await this.findStored([lookUp])).has(lookUp);
  }

  @Batched({ caller: (lookUp: LookUp) => lookUp.caller })
  private async findStored(interests: LookUp[]): Promise<Map<LookUp, true>> {
    const rows = await this.database.query<Record<keyof Interest, number | string>>(
      `SELECT product_id AS productId, user_id AS userId FROM reservations
       WHERE (product_id, user_id) IN (?)`,
      [interests.map(({ productId, userId }) => [productId, userId])],
    );
    const stored = new Set(rows.map((row) => `${row.productId}:${row.userId}`));
    const present = interests.filter((one) => stored.has(`${one.productId}:${one.userId}`));
    return new Map(present.map((interest) => [interest, true]));
  }
}

function assertReservable({ parentId, status, reservationWindow }: Product, now: Date): void {
  if (parentId !== null) {
    const detail = "Reserve this variant's parent, which covers all of its variants.";
    throw new Problem(409, 'parent_required', detail, { parentId });
  }
  const state = reservationWindow ? windowState(reservationWindow, now) : 'not_open';
  if (state === 'closed') {
    throw new Problem(409, 'reservation_closed', 'Reservations for this product have closed.');
  }
  if (state === 'not_open' || status === 'paused') {
    throw new Problem(409, 'reservation_not_open', 'This product cannot be reserved now.');
  }
}
