import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Repository } from 'typeorm';
import { caseOf, Database, isDuplicateKey, MayLag } from '../../common/database/index.js';
import { newestFirst, type Page, type PageQuery, toPage } from '../../common/http/index.js';
import { distinct, sumBy } from '../../common/lists/index.js';
import { AdjustmentEntity } from './adjustment.entity.js';
import type { Adjustment, NewAdjustment, StockLevels } from './stock.schemas.js';

export const NO_STOCK: StockLevels = Object.freeze({ total: 0, available: 0, held: 0, sold: 0 });

/**
 * How a product's held and sold units change. The difference comes from, or goes to, the available
 * units, so the total stays as it is.
 */
export interface Movement {
  readonly productId: number;
  readonly held: number;
  readonly sold: number;
}

export interface LedgerEntry extends NewAdjustment {
  readonly productId: number;
  readonly orderId?: string;
}

export interface StockRow {
  readonly productId: number;
  readonly parentId: number | null;
  readonly levels: StockLevels;
}

type StoredRow = StockLevels & { productId: string; parentId: string | null };

const LEVELS = 'total, available, held, sold';
const SELECT_ROWS = `SELECT product_id AS productId, parent_id AS parentId, ${LEVELS} FROM stock`;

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
   * Creates and locks a new product's row. Returns false if an earlier product with that id left a
   * row.
   */
  async open(productId: number, parentId: number | null): Promise<boolean> {
    try {
      const sql = 'INSERT INTO stock (product_id, parent_id) VALUES (?, ?)';
      await this.database.execute(sql, [productId, parentId]);
      return true;
    } catch (error) {
      if (isDuplicateKey(error)) return false;
      throw error;
    }
  }

  /**
   * Locks the stock row and returns its levels. It first creates the row if that is missing, as for
   * a product inserted in plain SQL.
   */
  async lock(productId: number): Promise<StockLevels> {
    await this.database.execute(
      'INSERT INTO stock (product_id) VALUES (?) ON DUPLICATE KEY UPDATE product_id = product_id',
      [productId],
    );
    const [levels] = await this.database.query<StockLevels>(
      `SELECT ${LEVELS} FROM stock WHERE product_id = ? FOR UPDATE`,
      [productId],
    );
    return levels!;
  }

  /** Uses one statement for any number of products. The caller must hold their rows' locks. */
  move(movements: readonly Movement[]): Promise<void> {
    return this.add(movements, {
      available: ({ held, sold }) => -held - sold,
      held: ({ held }) => held,
      sold: ({ sold }) => sold,
    });
  }

  /**
   * Changes the total and the available units alike, and returns the first adjustment's id. The
   * caller must hold the rows' locks.
   */
  async adjust(entries: readonly LedgerEntry[]): Promise<number> {
    await this.add(entries, { total: ({ delta }) => delta, available: ({ delta }) => delta });
    const { insertId } = await this.database.execute(
      'INSERT INTO stock_adjustments (product_id, delta, reason, order_id) VALUES ?',
      [entries.map((entry) => [entry.productId, entry.delta, entry.reason, entry.orderId ?? null])],
    );
    return Number(insertId);
  }

  /** The rows of these products and of every variant that they have had, from one snapshot. */
  async withVariants(productIds: readonly number[]): Promise<StockRow[]> {
    if (productIds.length === 0) return [];
    const rows = await this.database.query<StoredRow>(
      `${SELECT_ROWS} WHERE product_id IN (?) UNION ${SELECT_ROWS} WHERE parent_id IN (?)`,
      [productIds, productIds],
    );
    return rows.map(toStockRow);
  }

  /** The next `limit` rows in order of product id, those of deleted products too. */
  async levelsAfter(productId: number, limit: number): Promise<Map<number, StockLevels>> {
    const sql = `${SELECT_ROWS} WHERE product_id > ? ORDER BY product_id LIMIT ?`;
    const rows = await this.database.query<StoredRow>(sql, [productId, limit]);
    return new Map(rows.map(toStockRow).map((row) => [row.productId, row.levels]));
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

  /** Sums the changes by product, and adds them to each of the given columns. */
  private async add<Change extends { readonly productId: number }>(
    changes: readonly Change[],
    amounts: Partial<Record<keyof StockLevels, (change: Change) => number>>,
  ): Promise<void> {
    if (changes.length === 0) return;
    const assignments = Object.entries(amounts).map(([column, amountOf]) => {
      const nets = sumBy(changes, ({ productId }) => productId, amountOf);
      const [net, parameters] = caseOf('product_id', nets, '0');
      return { sql: `${column} = ${column} + ${net}`, parameters };
    });
    await this.database.execute(
      `UPDATE stock FORCE INDEX (PRIMARY) SET ${assignments.map(({ sql }) => sql).join(', ')}
       WHERE product_id IN (?)`,
      [
        ...assignments.flatMap(({ parameters }) => parameters),
        distinct(changes.map(({ productId }) => productId)),
      ],
    );
  }
}

function toStockRow({ productId, parentId, ...levels }: StoredRow): StockRow {
  return {
    productId: Number(productId),
    parentId: parentId === null ? null : Number(parentId),
    levels,
  };
}
