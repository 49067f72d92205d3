import { Injectable } from '@nestjs/common';
import { Database } from '../../../common/database/index.js';
import { sum } from '../../../common/lists/index.js';
import type { Offers } from '../../orders/index.js';
import type { WantedLine } from '../../products/index.js';
import { parseWish } from '../../reservations/index.js';
import type { Line } from '../line-table.js';

/** The most entrants that one transaction serves. */
const MAX_CANDIDATES = 500;
const WIDENING = 4;

const WAITING = `line_places FORCE INDEX (line_places_by_wish) WHERE line_places.product_id = ? AND state = 'waiting'`;

export interface Candidate {
  readonly place: number;
  readonly userId: number;
  readonly reservationId: string;
  readonly lines: readonly WantedLine[];
}

/**
 * Finds the first entrants whose wishes fit the stock. Places are indexed by wish, so those whose
 * wishes do not fit are never read, however many they are.
 */
@Injectable()
export class Candidates {
  constructor(private readonly database: Database) {}

  async first({ productId, lastPlace }: Line, offers: Offers): Promise<Candidate[]> {
    const heads = (await this.headsByWish(productId))
      .filter(({ wish }) => fits(parseWish(wish), productId, offers))
      .slice(0, MAX_CANDIDATES);
    if (heads.length === 0) return [];
    const wishes = heads.map(({ wish }) => wish);
    // MySQL must sort all that it finds, so look in a short stretch of the line first.
    for (let length = MAX_CANDIDATES; ; length *= WIDENING) {
      const end = heads[0]!.place + length;
      const found = await this.before(end, productId, wishes);
      if (found.length === MAX_CANDIDATES || end > lastPlace) return found;
    }
  }

  /**
   * The first waiting place of each wish, in order of place. MariaDB would scan the whole line for a
   * GROUP BY, and MySQL would if `wish` were left out of the ORDER BY.
   */
  private async headsByWish(productId: number): Promise<{ wish: string; place: number }[]> {
    const rows = await this.database.query<{ wish: string; place: unknown }>(
      `SELECT wish, (SELECT place FROM ${WAITING} AND wish = line_wishes.wish
         ORDER BY wish, place LIMIT 1) AS place
       FROM line_wishes WHERE product_id = ?`,
      [productId, productId],
    );
    return rows
      .flatMap(({ wish, place }) => (place === null ? [] : { wish, place: Number(place) }))
      .sort((a, b) => a.place - b.place);
  }

  private async before(end: number, productId: number, wishes: string[]): Promise<Candidate[]> {
    const rows = await this.database.query<{
      place: number;
      user_id: string;
      reservation_id: string;
      wish: string;
    }>(
      `SELECT place, user_id, reservation_id, wish FROM (
         SELECT product_id, place FROM ${WAITING} AND wish IN (?) AND place < ? ORDER BY place LIMIT ?
       ) AS chosen JOIN line_places USING (product_id, place) ORDER BY place`,
      [productId, wishes, end, MAX_CANDIDATES],
    );
    return rows.map((row) => ({
      place: row.place,
      userId: Number(row.user_id),
      reservationId: row.reservation_id,
      lines: parseWish(row.wish),
    }));
  }
}

/** Settings can change back, so a wish that they rule out does not fit, and keeps its place. */
function fits(lines: readonly WantedLine[], saleId: number, offers: Offers): boolean {
  const isInStock = ({ productId, quantity }: WantedLine) => {
    const offer = offers.get(productId);
    return offer?.status === 'live' && !offer.hasVariants && quantity <= offer.available;
  };
  const { room, perUserLimit } = offers.get(saleId)!;
  const units = sum(lines, ({ quantity }) => quantity);
  return lines.every(isInStock) && units <= Math.min(room, perUserLimit ?? Infinity);
}
