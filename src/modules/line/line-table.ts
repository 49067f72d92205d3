import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Database } from '../../common/database/index.js';

export interface Line {
  readonly productId: number;
  /** Secret until the draw has ended. */
  readonly seed: string;
  readonly phase: 'gathering' | 'drawing' | 'drawn';
  /** The sale's opening and the product's version, as last seen before the draw. */
  readonly opensAt: Date | null;
  readonly productVersion: number;
  /** Reservations accepted before this are in the draw. */
  readonly cutoffAt: Date | null;
  /** Why the draw has not begun, though the sale has opened. */
  readonly waitsFor: 'pending_reservations' | 'redis' | null;
  /** Reservations up to this id are counted in `size` and, once it is drawn, have places. */
  readonly seenThrough: number;
  /** The entrants who have not withdrawn. */
  readonly size: number;
  readonly lastPlace: number;
  /** The last place when the draw ended. */
  readonly drawnThrough: number;
  /** How many turns have been given. */
  readonly served: number;
  /** The highest place that has had a turn, or has been passed over. */
  readonly reached: number;
  /** When the last turn was due under `admitPerMinute`, in milliseconds since the epoch. */
  readonly pacedMs: number;
  /** MySQL's clock when this was read. */
  readonly now: Date;
}

const COLUMNS = {
  seed: 'seed',
  phase: 'phase',
  opensAt: 'opens_at',
  productVersion: 'product_version',
  cutoffAt: 'cutoff_at',
  waitsFor: 'waits_for',
  seenThrough: 'seen_through',
  size: 'size',
  lastPlace: 'last_place',
  drawnThrough: 'drawn_through',
  served: 'served',
  reached: 'reached',
  pacedMs: 'paced_ms',
} as const;

export const newSeed = (): string => randomBytes(32).toString('hex');

type LineChanges = Partial<Pick<Line, keyof typeof COLUMNS>>;

const SELECT = `SELECT ${Object.entries(COLUMNS)
  .map(([field, column]) => `${column} AS ${field}`)
  .join(', ')},
  UTC_TIMESTAMP(3) AS now FROM sale_lines WHERE product_id = ?`;

/**
 * One row for each product that is or was sold by line. Its lock guards the line's places. A
 * transaction that also locks the product's stock must do that first.
 */
@Injectable()
export class LineTable {
  constructor(private readonly database: Database) {}

  find(productId: number): Promise<Line | undefined> {
    return this.select(productId, '');
  }

  /** Whoever asks first makes the seed. */
  async findOrCreate(productId: number): Promise<Line> {
    const line = await this.find(productId);
    if (line) return line;
    await this.database.execute(
      'INSERT INTO sale_lines (product_id, seed) VALUES (?, ?) ON DUPLICATE KEY UPDATE seed = seed',
      [productId, newSeed()],
    );
    return (await this.find(productId))!;
  }

  /** The line must exist. */
  async lock(productId: number): Promise<Line> {
    return (await this.select(productId, 'FOR UPDATE'))!;
  }

  /** The caller must hold the line's lock. */
  async update(productId: number, changes: LineChanges): Promise<void> {
    const fields = Object.keys(changes) as (keyof LineChanges)[];
    await this.database.execute(
      `UPDATE sale_lines SET ${fields.map((field) => `${COLUMNS[field]} = ?`).join(', ')} WHERE product_id = ?`,
      [...fields.map((field) => changes[field]), productId],
    );
  }

  private async select(productId: number, locking: string): Promise<Line | undefined> {
    const [row] = await this.database.query<Line>(`${SELECT} ${locking}`, [productId]);
    return row && { ...row, productId, seenThrough: Number(row.seenThrough) };
  }
}
