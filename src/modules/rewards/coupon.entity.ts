import { Column, Entity, PrimaryColumn } from 'typeorm';
import { bigintAsNumber } from '../../common/database/index.js';

@Entity('coupons')
export class Coupon {
  @PrimaryColumn('bigint', { generated: 'increment', transformer: bigintAsNumber })
  id!: number;

  @Column('bigint', { name: 'user_id', transformer: bigintAsNumber })
  userId!: number;

  /** Not unique: a campaign gives many users the same code. */
  @Column('varchar')
  code!: string;

  @Column('bigint', { name: 'discount_cents', transformer: bigintAsNumber })
  discountCents!: number;

  @Column('datetime', { name: 'expires_at', precision: 3 })
  expiresAt!: Date;

  @Column('datetime', { name: 'redeemed_at', precision: 3, nullable: true })
  redeemedAt!: Date | null;

  /** What the coupon was redeemed for, such as an order id. */
  @Column('varchar', { name: 'redemption_ref', nullable: true })
  reference!: string | null;
}
