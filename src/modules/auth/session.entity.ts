import { Column, Entity, PrimaryColumn } from 'typeorm';
import { bigintAsNumber } from '../../common/database/index.js';

@Entity('sessions')
export class Session {
  /** The token itself is stored nowhere, so a copy of MySQL or Redis signs nobody in. */
  @PrimaryColumn('char', { name: 'token_hash' })
  tokenHash!: string;

  @Column('bigint', { name: 'user_id', transformer: bigintAsNumber })
  userId!: number;

  @Column('datetime', { name: 'expires_at', precision: 3 })
  expiresAt!: Date;
}
