import { Column, Entity, PrimaryColumn } from 'typeorm';
import { bigintAsNumber } from '../../common/database/index.js';
import type { Adjustment } from './stock.schemas.js';

@Entity('stock_adjustments')
export class AdjustmentEntity implements Adjustment {
  @PrimaryColumn('bigint', { generated: 'increment', transformer: bigintAsNumber })
  id!: number;

  @Column('bigint', { name: 'product_id', transformer: bigintAsNumber })
  productId!: number;

  @Column('int')
  delta!: number;

  @Column('varchar')
  reason!: string;

  @Column('bigint', { name: 'order_id', nullable: true })
  orderId!: string | null;

  @Column('datetime', { name: 'created_at' })
  createdAt!: Date;
}
