import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, type Repository } from 'typeorm';
import { DelayedEvict } from '../../common/cache/index.js';
import { caseOf, Database } from '../../common/database/index.js';
import { Coupon } from './coupon.entity.js';
import { unredeemed } from './unredeemed.cache.js';

export type CouponTerms = Pick<Coupon, 'userId' | 'discountCents' | 'expiresAt' | 'redeemedAt'>;

export interface CouponUse {
  readonly couponId: number;
  readonly userId: number;
  readonly orderId: string;
}

const owners = (_: void, uses: readonly CouponUse[]) => uses.map(({ userId }) => userId);

/**
 * Redeems and returns the coupons of a batch of orders. The package does not export it: it checks
 * nothing, and the caller must hold the coupons' row locks.
 */
@Injectable()
export class OrderCoupons {
  constructor(
    @InjectRepository(Coupon) private readonly coupons: Repository<Coupon>,
    private readonly database: Database,
  ) {}

  async findMany(ids: number[]): Promise<Map<number, CouponTerms>> {
    const coupons = ids.length > 0 ? await this.coupons.findBy({ id: In(ids) }) : [];
    return new Map(coupons.map((coupon) => [coupon.id, coupon]));
  }

  /** Each coupon gets its order's id as its reference. */
  @DelayedEvict(unredeemed, { keys: owners })
  async redeem(uses: readonly CouponUse[], at: Date): Promise<void> {
    const orderIds = new Map(uses.map(({ couponId, orderId }) => [couponId, orderId]));
    const [reference, parameters] = caseOf('id', orderIds, 'NULL');
    await this.database.execute(
      `UPDATE coupons SET redeemed_at = ?, redemption_ref = ${reference} WHERE id IN (?)`,
      [at, ...parameters, [...orderIds.keys()]],
    );
  }

  @DelayedEvict(unredeemed, { keys: owners })
  async giveBack(uses: readonly CouponUse[]): Promise<void> {
    const ids = uses.map(({ couponId }) => couponId);
    await this.coupons.update(ids, { redeemedAt: null, reference: null });
  }
}
