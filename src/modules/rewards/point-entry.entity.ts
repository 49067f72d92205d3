import { Column, Entity, PrimaryColumn } from 'typeorm';
import { bigintAsNumber } from '../../common/database/index.js';

/** One line of the ledger. A user's lines add up to their row in `point_balances`. */
@Entity('point_entries')
export class PointEntry {
  @PrimaryColumn('bigint', { generated: 'increment', transformer: bigintAsNumber })
  id!: number;

  @Column('bigint', { name: 'user_id', transformer: bigintAsNumber })
  userId!: number;

  @Column('bigint', { transformer: bigintAsNumber })
  delta!: number;

  @Column('varchar')
  reason!: string;

  @Column('datetime', { name: 'created_at', precision: 3 })
  createdAt!: Date;
}
