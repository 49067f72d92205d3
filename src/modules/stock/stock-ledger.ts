import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Repository } from 'typeorm';
import { Database, isDuplicateKey, MayLag } from '../../common/database/index.js';
import { newestFirst, type Page, type PageQuery, toPage } from '../../common/http/index.js';
import { AdjustmentEntity } from './adjustment.entity.js';
import type { Adjustment, NewAdjustment, StockLevels } from './stock.schemas.js';

export const NO_STOCK: StockLevels = Object.freeze({ total: 0, available: 0, held: 0, sold: 0 });

const PLACES = ['available', 'held', 'sold'] as const;

type Place = (typeof PLACES)[number];

/** Units that go from one state to another. The total stays as it is. */
export interface Movement {
  readonly productId: number;
  readonly from: Place;
  readonly to: Place;
  readonly units: number;
}

export interface LedgerEntry extends NewAdjustment {
  readonly orderId?: string;
}

type StockRow = StockLevels & { productId: string };

const LEVELS = 'total, available, held, sold';
const SELECT_ROWS = `SELECT product_id AS productId, ${LEVELS} FROM stock`;

/**
 * Each product's stock row, and the adjustments that add up to its total. The row's lock also
 * guards the product's orders. A transaction must take that lock before any other.
 */
@Injectable()
export class StockLedger {
  constructor(
    private readonly database: Database,
    @InjectRepository(AdjustmentEntity) private readonly entries: Repository<AdjustmentEntity>,
  ) {}

  /**
   * Locks the stock row and returns its levels. A product with no row has no stock, and is not
   * locked.
   */
  async lock(productId: number): Promise<StockLevels> {
    const [levels] = await this.database.query<StockLevels>(
      `SELECT ${LEVELS} FROM stock WHERE product_id = ? FOR UPDATE`,
      [productId],
    );
    return levels ?? NO_STOCK;
  }

  /**
   * Creates and locks a new product's row. Returns false if an earlier product with that id left a
   * row.
   */
  async open(productId: number): Promise<boolean> {
    try {
      await this.database.execute('INSERT INTO stock (product_id) VALUES (?)', [productId]);
      return true;
    } catch (error) {
      if (isDuplicateKey(error)) return false;
      throw error;
    }
  }

  /**
   * Like `lock`, but first creates the row if it is missing, as for a product inserted in plain
   * SQL.
   */
  async lockOrCreate(productId: number): Promise<StockLevels> {
    await this.database.execute(
      'INSERT INTO stock (product_id) VALUES (?) ON DUPLICATE KEY UPDATE product_id = product_id',
      [productId],
    );
    return this.lock(productId);
  }

  /**
   * Locks the rows that no other transaction has locked, without waiting. Returns their product
   * ids.
   */
  async lockIdle(productIds: readonly number[]): Promise<Set<number>> {
    const rows = await this.database.query<{ product_id: string }>(
      'SELECT product_id FROM stock WHERE product_id IN (?) FOR UPDATE SKIP LOCKED',
      [productIds],
    );
    return new Set(rows.map((row) => Number(row.product_id)));
  }

  /** Uses one statement for any number of products. The caller must hold their rows' locks. */
  async move(movements: readonly Movement[]): Promise<void> {
    if (movements.length === 0) return;
    const nets = new Map<number, Record<Place, number>>();
    for (const { productId, from, to, units } of movements) {
      const net = nets.get(productId) ?? { available: 0, held: 0, sold: 0 };
      net[from] -= units;
      net[to] += units;
      nets.set(productId, net);
    }
    const change = `CASE product_id${' WHEN ? THEN ?'.repeat(nets.size)} END`;
    await this.database.execute(
      `UPDATE stock SET ${PLACES.map((place) => `${place} = ${place} + ${change}`).join(', ')}
       WHERE product_id IN (?)`,
      [
        ...PLACES.flatMap((place) => [...nets].flatMap(([id, net]) => [id, net[place]])),
        [...nets.keys()],
      ],
    );
  }

  /**
   * Changes the total and the available units alike, and returns the first adjustment's id. The
   * caller must hold the row's lock.
   */
  async adjust(productId: number, entries: readonly LedgerEntry[]): Promise<number> {
    const net = entries.reduce((sum, { delta }) => sum + delta, 0);
    await this.database.execute(
      'UPDATE stock SET total = total + ?, available = available + ? WHERE product_id = ?',
      [net, net, productId],
    );
    const { insertId } = await this.database.execute(
      'INSERT INTO stock_adjustments (product_id, delta, reason, order_id) VALUES ?',
      [entries.map(({ delta, reason, orderId = null }) => [productId, delta, reason, orderId])],
    );
    return Number(insertId);
  }

  /** Leaves out products that have no row. */
  async levelsOf(productIds: readonly number[]): Promise<Map<number, StockLevels>> {
    if (productIds.length === 0) return new Map();
    return byProduct(
      await this.database.query(`${SELECT_ROWS} WHERE product_id IN (?)`, [productIds]),
    );
  }

  /** The next `limit` rows in order of product id, those of deleted products too. */
  async levelsAfter(productId: number, limit: number): Promise<Map<number, StockLevels>> {
    const sql = `${SELECT_ROWS} WHERE product_id > ? ORDER BY product_id LIMIT ?`;
    return byProduct(await this.database.query(sql, [productId, limit]));
  }

  /** What the adjustments add up to, for each product with an id from `first` to `last`. */
  async adjustedTotals(first: number, last: number): Promise<Map<number, number>> {
    const rows = await this.database.query<{ productId: string; total: string }>(
      `SELECT product_id AS productId, SUM(delta) AS total FROM stock_adjustments
       WHERE product_id BETWEEN ? AND ? GROUP BY product_id`,
      [first, last],
    );
    return new Map(rows.map(({ productId, total }) => [Number(productId), Number(total)]));
  }

  findAdjustment(id: number): Promise<Adjustment | null> {
    return this.entries.findOneBy({ id });
  }

  @MayLag()
  async listAdjustments(productId: number, query: PageQuery): Promise<Page<Adjustment>> {
    return toPage(await this.entries.find(newestFirst(query, { productId })), query, (row) => row);
  }
}

function byProduct(rows: StockRow[]): Map<number, StockLevels> {
  return new Map(rows.map(({ productId, ...levels }) => [Number(productId), levels]));
}
