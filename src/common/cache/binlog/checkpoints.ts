import { Injectable } from '@nestjs/common';
import { type BinlogPosition, DatabaseAdapter } from '../../database/index.js';
import { FollowedTables } from '../followed-tables.js';
import type { Eviction } from '../invalidation/eviction.js';
import { Outbox } from '../outbox/outbox.js';

/** How far the binlog has been turned into outbox rows. */
@Injectable()
export class Checkpoints {
  constructor(
    private readonly database: DatabaseAdapter,
    private readonly outbox: Outbox,
    private readonly followed: FollowedTables,
  ) {}

  /** Nothing if the position is in another server's log, as after a failover. */
  async load(serverId: number): Promise<BinlogPosition | undefined> {
    const [row] = await this.database.background(() =>
      this.database.query<{ file_name: string; file_offset: string | number }>(
        `SELECT file_name, file_offset FROM breakwater_binlog_checkpoints
         WHERE follower = ? AND server_id = ?`,
        [this.followed.followerName, serverId],
      ),
    );
    return row && { file: row.file_name, offset: Number(row.file_offset) };
  }

  /**
   * An event can arrive before its row is visible. The server commits in the order of its log, so
   * once this later commit is through, the row is there for whoever reloads it.
   *
   * No transaction: a leader that froze in one would lock its successor out of the checkpoint. The
   * evictions go first, so a death between the two only repeats them.
   */
  save(serverId: number, at: BinlogPosition, evictions: readonly Eviction[]): Promise<void> {
    return this.database.background(async () => {
      await this.outbox.add(evictions, 0);
      await this.database.execute(
        `INSERT INTO breakwater_binlog_checkpoints VALUES (?, ?, ?, ?)
         ON DUPLICATE KEY UPDATE server_id = ?, file_name = ?, file_offset = ?`,
        [this.followed.followerName, serverId, at.file, at.offset, serverId, at.file, at.offset],
      );
    });
  }
}
