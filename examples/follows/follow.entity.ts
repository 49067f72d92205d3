import { bigintAsNumber } from 'breakwater';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('follows')
export class Follow {
  @PrimaryColumn('bigint', { generated: 'increment', transformer: bigintAsNumber })
  id!: number;

  @Column('bigint', { name: 'follower_id', transformer: bigintAsNumber })
  followerId!: number;

  @Column('bigint', { name: 'followee_id', transformer: bigintAsNumber })
  followeeId!: number;

  /** Stored, since a join would read all of a user's follows to fill one page of mutual ones. */
  @Column('boolean')
  mutual!: boolean;
}
