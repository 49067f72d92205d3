import { Column, Entity, PrimaryColumn } from 'typeorm';
import { bigintAsNumber } from '../../common/database/index.js';

@Entity('reservations')
export class Reservation {
  @PrimaryColumn('bigint', { generated: true, transformer: bigintAsNumber })
  id!: number;

  @Column('bigint', { name: 'product_id', transformer: bigintAsNumber })
  productId!: number;

  @Column('bigint', { name: 'user_id', transformer: bigintAsNumber })
  userId!: number;

  /** When it was accepted, which may be well before it was stored. */
  @Column('datetime', { name: 'created_at', precision: 3 })
  createdAt!: Date;
}
