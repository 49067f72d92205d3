import { Injectable } from '@nestjs/common';
import { Database } from '../../common/database/index.js';
import { type BufferedWrite, Drains } from '../../common/write-buffer/index.js';
import { type Interest, reservations } from './reservations.buffer.js';

/** Moves buffered reservations into MySQL. `ReservationsService` checked them before buffering. */
@Injectable()
export class ReservationDrain {
  constructor(private readonly database: Database) {}

  @Drains(reservations)
  async store(writes: BufferedWrite<Interest>[]): Promise<void> {
    // INSERT IGNORE would truncate invalid values and store them. The usual `id = id` is unsafe
    // too: MariaDB can assign a new row an id that another writer has taken, and then drop the row
    // as a duplicate.
    await this.database.execute(
      `INSERT INTO reservations (product_id, user_id, created_at) VALUES ?
       ON DUPLICATE KEY UPDATE user_id = user_id`,
      [writes.map(({ item, acceptedAt }) => [item.productId, item.userId, acceptedAt])],
    );
  }
}
