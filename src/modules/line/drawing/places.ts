import { Injectable } from '@nestjs/common';
import { Database } from '../../../common/database/index.js';
import { WISH } from '../../reservations/index.js';
import { type Line, LineTable } from '../line-table.js';

/** Small enough that a statement is quick, and that a withdrawal waits briefly for the line's lock. */
export const PLACES_PER_STATEMENT = 5_000;

export interface Unplaced {
  readonly id: number;
  readonly userId: number;
  readonly acceptedAtMs: number;
}

/** Gives reservations their places. */
@Injectable()
export class Places {
  constructor(
    private readonly database: Database,
    private readonly lines: LineTable,
  ) {}

  /** The next reservations that have no place, with ids above `after` and up to `through`. */
  async unplaced(productId: number, after: number, through: number): Promise<Unplaced[]> {
    // The time is read as a number, since parsing a million dates would take seconds.
    const rows = await this.database.query<{ id: string; user_id: string; accepted_us: string }>(
      `SELECT id, user_id, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', created_at) AS accepted_us
       FROM reservations FORCE INDEX (reservations_by_product)
       WHERE product_id = ? AND id > ? AND id <= ?
         AND (SELECT place FROM line_places WHERE reservation_id = reservations.id) IS NULL
       ORDER BY id LIMIT ?`,
      [productId, after, through, PLACES_PER_STATEMENT],
    );
    return rows.map((row) => ({
      id: Number(row.id),
      userId: Number(row.user_id),
      acceptedAtMs: Number(row.accepted_us) / 1000,
    }));
  }

  /**
   * Puts the users at the back in the order given, and returns the last place. It leaves out those
   * who have withdrawn since their reservations up to the id `through` were read. The caller must
   * hold the line's lock.
   */
  async append(
    { productId, lastPlace }: Line,
    userIds: number[],
    through: number,
  ): Promise<number> {
    const { affectedRows } = await this.database.execute(
      `INSERT INTO line_places (product_id, place, reservation_id, user_id, wish)
       SELECT product_id, ? + ROW_NUMBER() OVER (ORDER BY listed.position), id, listed.user_id, ${WISH}
       FROM JSON_TABLE(?, '$[*]' COLUMNS (position FOR ORDINALITY, user_id BIGINT UNSIGNED PATH '$')) AS listed
       STRAIGHT_JOIN reservations FORCE INDEX (reservations_once)
         ON product_id = ? AND reservations.user_id = listed.user_id AND id <= ?`,
      [lastPlace, JSON.stringify(userIds), productId, through],
    );
    await this.database.execute(
      `INSERT INTO line_wishes
       SELECT DISTINCT product_id, wish FROM line_places FORCE INDEX (PRIMARY) WHERE product_id = ? AND place > ?
       ON DUPLICATE KEY UPDATE product_id = line_wishes.product_id`,
      [productId, lastPlace],
    );
    await this.lines.update(productId, { lastPlace: lastPlace + affectedRows });
    return lastPlace + affectedRows;
  }
}
