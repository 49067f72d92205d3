import { randomUUID } from 'node:crypto';
import type { BinlogPosition } from '../../database/index.js';
import { requestWith } from '../dependencies/receipts.js';
import type { Outbox } from '../outbox/outbox.js';
import { BinlogOff, type BinlogSession } from './binlog-session.js';
import { isBefore } from './position.js';

/**
 * Shows that the app's writes come through the binlog, by making one. A server with `binlog_do_db`
 * for another database has all the right settings, and logs nothing of this one.
 */
export class Proof {
  readonly id = randomUUID();
  hasArrived = false;
  private dueAt: BinlogPosition | undefined;

  async write(outbox: Outbox, session: BinlogSession): Promise<void> {
    await outbox.retry([requestWith(this.id)]);
    this.dueAt = await session.endOfLog();
  }

  /** Whether the write has come through. Throws if the stream has passed the place where it should be. */
  holdsAt(position: BinlogPosition): boolean {
    if (this.hasArrived || !this.dueAt || isBefore(position, this.dueAt)) return this.hasArrived;
    throw new BinlogOff(
      "this database's writes are not in the binlog: see binlog_do_db and binlog_ignore_db",
    );
  }
}
