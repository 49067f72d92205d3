import { Injectable } from '@nestjs/common';
import { Calendar } from '../../common/counting/index.js';
import { Database } from '../../common/database/index.js';
import { CachedForDisplay } from '../../common/display-cache/index.js';
import { OnOrderChanges, type OrderChange } from '../orders/index.js';
import { type LeaderboardQuery, ProductsService } from '../products/index.js';
import type { BestSellerList } from './sales.schemas.js';

const ALL_TIME = 'all';
/**
 * Far more than the largest page, since drafts and deleted products are filtered out afterwards.
 */
const DEEPEST_RANK = 500;

/** Units sold by product and day, kept in the same commits as the orders. */
@Injectable()
export class BestSellers {
  constructor(
    private readonly database: Database,
    private readonly calendar: Calendar,
    private readonly products: ProductsService,
  ) {}

  /** A refund is subtracted from the day of its sale. */
  @OnOrderChanges()
  async tally(changes: readonly OrderChange[]): Promise<void> {
    const rows = changes.flatMap(({ type, order: { productId, quantity, confirmedAt } }) => {
      if (type !== 'confirmed' && type !== 'refunded') return [];
      const units = type === 'refunded' ? -quantity : quantity;
      return [ALL_TIME, this.calendar.dayOf(confirmedAt!)].map((day) => [productId, day, units]);
    });
    if (rows.length === 0) return;
    await this.database.execute(
      `INSERT INTO product_sales (product_id, period, units) VALUES ?
       ON DUPLICATE KEY UPDATE units = units + VALUES(units)`,
      [rows],
    );
  }

  async top({ period, limit }: LeaderboardQuery): Promise<BestSellerList> {
    const sold = new Map(await this.ranking(period === 'day' ? this.calendar.today() : ALL_TIME));
    const products = (await this.products.findVisible([...sold.keys()])).slice(0, limit);
    return {
      items: products.map(({ id, name }) => ({ productId: id, name, sold: sold.get(id)! })),
    };
  }

  @CachedForDisplay()
  private async ranking(period: string): Promise<[productId: number, units: number][]> {
    const rows = await this.database.query<{ product_id: string; units: string }>(
      `SELECT product_id, units FROM product_sales WHERE period = ? AND units > 0
       ORDER BY units DESC, product_id DESC LIMIT ?`,
      [period, DEEPEST_RANK],
    );
    return rows.map((row) => [Number(row.product_id), Number(row.units)]);
  }
}
