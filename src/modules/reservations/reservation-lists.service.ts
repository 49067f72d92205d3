import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, LessThan, type Repository } from 'typeorm';
import { MayLag } from '../../common/database/index.js';
import { newestFirst, type Page, type PageQuery, toPage } from '../../common/http/index.js';
import { WriteBuffers } from '../../common/write-buffer/index.js';
import { UsersService } from '../users/index.js';
import { Reservation } from './reservation.entity.js';
import { reservations } from './reservations.buffer.js';
import type { ReservationView, UserPageQuery } from './reservations.schemas.js';
import { userPage } from './user-page.js';

export interface ExportedReservation extends ReservationView {
  readonly email: string | null | undefined;
  readonly nickname: string | undefined;
  readonly externalId: string | null | undefined;
}

@Injectable()
export class ReservationListsService {
  constructor(
    @InjectRepository(Reservation) private readonly rows: Repository<Reservation>,
    private readonly buffers: WriteBuffers,
    private readonly users: UsersService,
  ) {}

  /** Pending and failed ones too. The buffer is read first, or one being drained could be missed. */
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

  /** Confirmed ones only. */
  @MayLag()
  async ofProduct(productId: number, query: PageQuery): Promise<Page<ReservationView>> {
    return toPage(await this.rows.find(newestFirst(query, { productId })), query, toView);
  }

  async forExport(productId: number, query: PageQuery): Promise<Page<ExportedReservation>> {
    const { items, nextCursor } = await this.ofProduct(productId, query);
    const accounts = await this.users.findAccounts(items.map(({ userId }) => userId));
    const withAccount = (reservation: ReservationView) => {
      const { email, nickname, externalId } = accounts.get(reservation.userId) ?? {};
      return { ...reservation, email, nickname, externalId };
    };
    return { items: items.map(withAccount), nextCursor };
  }

  /** Leaves out repeats of stored ones, whose rows may lie on another page. */
  private async unstoredOf(userId: number): Promise<ReservationView[]> {
    const writes = await this.buffers.unstoredOf(reservations, userId);
    if (writes.length === 0) return [];
    const productId = In(writes.map(({ item }) => item.productId));
    const stored = await this.rows.findBy({ userId, productId });
    const confirmed = new Set(stored.map((row) => row.productId));
    return writes
      .filter(({ item }) => !confirmed.has(item.productId))
      .map(({ item, status, acceptedAt }) => ({ ...item, status, createdAt: acceptedAt }));
  }
}

function toView({ productId, userId, createdAt }: Reservation): ReservationView {
  return { productId, userId, status: 'confirmed', createdAt };
}
