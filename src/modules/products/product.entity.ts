import { Column, Entity, PrimaryColumn } from 'typeorm';
import { bigintAsNumber } from '../../common/database/index.js';
import type { Product, ProductChanges } from './product.schemas.js';
import type { TimeWindow } from './time-window.js';

@Entity('products')
export class ProductEntity {
  @PrimaryColumn('bigint', { generated: 'increment', transformer: bigintAsNumber })
  id!: number;

  @Column('varchar')
  name!: string;

  @Column('varchar', { nullable: true })
  description!: string | null;

  @Column('bigint', { name: 'price_cents', transformer: bigintAsNumber })
  priceCents!: number;

  @Column('varchar')
  status!: Product['status'];

  @Column('int', { name: 'per_user_limit', nullable: true })
  perUserLimit!: number | null;

  @Column('int', { name: 'hold_seconds' })
  holdSeconds!: number;

  @Column('datetime', { name: 'reservation_opens_at', nullable: true })
  reservationOpensAt!: Date | null;

  @Column('datetime', { name: 'reservation_closes_at', nullable: true })
  reservationClosesAt!: Date | null;

  @Column('datetime', { name: 'sale_opens_at', nullable: true })
  saleOpensAt!: Date | null;

  @Column('datetime', { name: 'sale_closes_at', nullable: true })
  saleClosesAt!: Date | null;

  @Column('boolean', { name: 'requires_reservation' })
  requiresReservation!: boolean;

  @Column('int')
  version!: number;

  @Column('datetime', { name: 'created_at' })
  createdAt!: Date;

  /** Derived from the status and indexed, so that the public list does not have to scan drafts. */
  @Column({ type: 'boolean', insert: false, update: false, select: false })
  visible!: boolean;
}

export function toProduct(row: ProductEntity): Product {
  return {
    id: row.id,
    name: row.name,
    description: row.description,
    priceCents: row.priceCents,
    status: row.status,
    perUserLimit: row.perUserLimit,
    holdSeconds: row.holdSeconds,
    reservationWindow: toWindow(row.reservationOpensAt, row.reservationClosesAt),
    saleWindow: toWindow(row.saleOpensAt, row.saleClosesAt),
    requiresReservation: row.requiresReservation,
    version: row.version,
    createdAt: row.createdAt,
  };
}

export function toColumns(changes: ProductChanges): Partial<ProductEntity> {
  const { reservationWindow, saleWindow, ...columns } = changes;
  return {
    ...columns,
    ...(reservationWindow !== undefined && {
      reservationOpensAt: reservationWindow?.opensAt ?? null,
      reservationClosesAt: reservationWindow?.closesAt ?? null,
    }),
    ...(saleWindow !== undefined && {
      saleOpensAt: saleWindow?.opensAt ?? null,
      saleClosesAt: saleWindow?.closesAt ?? null,
    }),
  };
}

function toWindow(opensAt: Date | null, closesAt: Date | null): TimeWindow | null {
  return opensAt && closesAt && { opensAt, closesAt };
}
