import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, LessThan, type Repository } from 'typeorm';
import { Database, MayLag } from '../../common/database/index.js';
import { type Page, type PageQuery, toPage } from '../../common/http/index.js';
import { WriteBuffers } from '../../common/write-buffer/index.js';
import { Reservation } from './reservation.entity.js';
import { reservations } from './reservations.buffer.js';
import type { ReservationView, UserPageQuery } from './reservations.schemas.js';
import { userPage } from './user-page.js';

interface Row {
  id: number | string;
  user_id: number | string;
  created_at: Date;
}

@Injectable()
export class ReservationListsService {
  constructor(
    @InjectRepository(Reservation) private readonly rows: Repository<Reservation>,
    private readonly database: Database,
    private readonly buffers: WriteBuffers,
  ) {}

  /**
   * Includes pending and failed reservations. Reads the buffer before MySQL, or a reservation that
   * is drained between the two reads would be missed.
   */
  async ofUser(userId: number, query: UserPageQuery): Promise<Page<ReservationView>> {
    const unstored = await this.unstoredOf(userId);
    const { limit, cursor } = query;
    const where = cursor
      ? [
          { userId, createdAt: LessThan(cursor.createdAt) },
          { userId, createdAt: cursor.createdAt, productId: LessThan(cursor.productId) },
        ]
      : { userId };
    const order = { createdAt: 'DESC', productId: 'DESC' } as const;
    const stored = await this.rows.find({ where, order, take: limit + 1 });
    return userPage(stored.map(toView), unstored, query);
  }

  /** Lists only confirmed reservations. */
  @MayLag()
  async ofProduct(productId: number, query: PageQuery): Promise<Page<ReservationView>> {
    // Without the forced index, MariaDB scans every newer row to reach the cursor.
    const rows = await this.database.query<Row>(
      `SELECT id, user_id, created_at FROM reservations FORCE INDEX (reservations_by_product)
       WHERE product_id = ? AND id < ? ORDER BY id DESC LIMIT ?`,
      [productId, query.cursor ?? Number.MAX_SAFE_INTEGER, query.limit + 1],
    );
    return toPage(rows, query, (row) =>
      toView({ productId, userId: Number(row.user_id), createdAt: row.created_at }),
    );
  }

  /** Leaves out buffered repeats of stored reservations, whose rows may be on another page. */
  private async unstoredOf(userId: number): Promise<ReservationView[]> {
    const writes = await this.buffers.unstoredOf(reservations, userId);
    if (writes.length === 0) return [];
    const productId = In(writes.map(({ item }) => item.productId));
    const stored = await this.rows.findBy({ userId, productId });
    const confirmed = new Set(stored.map((row) => row.productId));
    return writes
      .filter(({ item }) => !confirmed.has(item.productId))
      .map(({ item, status, acceptedAt }) => ({
        productId: item.productId,
        userId,
        status,
        createdAt: acceptedAt,
      }));
  }
}

function toView({ productId, userId, createdAt }: Omit<Reservation, 'id'>): ReservationView {
  return { productId, userId, status: 'confirmed', createdAt };
}
