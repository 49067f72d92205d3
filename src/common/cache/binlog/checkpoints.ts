import { Injectable } from '@nestjs/common';
import { type BinlogPosition, DatabaseAdapter } from '../../database/index.js';
import { FollowedTables } from '../dependencies/followed-tables.js';
import { Outbox } from '../outbox/outbox.js';
import { evictionOfTags } from '../tags/tags.js';

/** How far the binlog has been turned into outbox rows. */
@Injectable()
export class Checkpoints {
  constructor(
    private readonly database: DatabaseAdapter,
    private readonly outbox: Outbox,
    private readonly followed: FollowedTables,
  ) {}

  /** Returns nothing if the saved position is in another server's binlog, as after a failover. */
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
   * Stores the evictions in the outbox, and then the position.
   *
   * MySQL can send a binlog event before the changed row is visible to readers. It commits in the
   * order of the binlog, so once the insert into the outbox has committed, a reload sees that row.
   *
   * There is no transaction, because a leader that froze inside one would keep the position's row
   * locked against the next leader. A crash between the two statements only repeats the evictions.
   */
  save(serverId: number, at: BinlogPosition, tags: readonly string[]): Promise<void> {
    return this.database.background(async () => {
      await this.outbox.add([evictionOfTags(tags)], 0);
      await this.database.execute(
        `INSERT INTO breakwater_binlog_checkpoints VALUES (?, ?, ?, ?)
         ON DUPLICATE KEY UPDATE server_id = ?, file_name = ?, file_offset = ?`,
        [this.followed.followerName, serverId, at.file, at.offset, serverId, at.file, at.offset],
      );
    });
  }
}
