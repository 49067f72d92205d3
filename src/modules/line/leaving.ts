import { Injectable } from '@nestjs/common';
import { Caches } from '../../common/cache/index.js';
import { Database, Transactional } from '../../common/database/index.js';
import { Problem } from '../../common/http/index.js';
import { Amendments, OrdersService } from '../orders/index.js';
import { ProductsService } from '../products/index.js';
import { Withdrawals } from '../reservations/index.js';
import { StockLedger } from '../stock/index.js';
import { LineTable } from './line-table.js';
import { entryKey, storedEntries } from './watching/entries.cache.js';

/** Withdraws a reservation, together with its place and its turn if the product has a line. */
@Injectable()
export class Leaving {
  constructor(
    private readonly database: Database,
    private readonly withdrawals: Withdrawals,
    private readonly products: ProductsService,
    private readonly lines: LineTable,
    private readonly stock: StockLedger,
    private readonly orders: OrdersService,
    private readonly amendments: Amendments,
    private readonly caches: Caches,
  ) {}

  /** A repeat changes nothing. It is refused with a 409 if the turn is paid, or is being paid. */
  async withdraw(productId: number, userId: number): Promise<void> {
    await this.withdrawals.awaitStored({ productId, userId });
    const product = await this.products.find(productId);
    const isLine = product?.allocation === 'line' && product.parentId === null;
    const line = await (isLine ? this.lines.findOrCreate(productId) : this.lines.find(productId));
    await (line
      ? this.leave(productId, userId)
      : this.database.transaction(() => this.withdrawals.remove({ productId, userId })));
  }

  /** Under both locks, it comes wholly before or after any step of the draw, and any turn. */
  @Transactional()
  private async leave(productId: number, userId: number): Promise<void> {
    await this.stock.lock(productId);
    const { size, seenThrough } = await this.lines.lock(productId);
    const reservationId = await this.withdrawals.remove({ productId, userId });
    if (reservationId === undefined) return;
    if (reservationId <= seenThrough) await this.lines.update(productId, { size: size - 1 });
    await this.caches.evict(storedEntries, entryKey(productId, userId));

    await this.database.execute(
      `UPDATE line_places FORCE INDEX (line_places_once) SET state = 'withdrawn'
       WHERE reservation_id = ? AND state = 'waiting'`,
      [reservationId],
    );
    const [place] = await this.database.query<{ order_id: string | null }>(
      'SELECT order_id FROM line_places WHERE reservation_id = ?',
      [reservationId],
    );
    if (place?.order_id) await this.giveUpTurn(place.order_id);
  }

  private async giveUpTurn(orderId: string): Promise<void> {
    const order = await this.orders.get(orderId);
    await this.amendments.apply(order, { kind: 'withdraw' }).catch((error: unknown) => {
      if (!(error instanceof Problem && error.code === 'order_expired')) throw error;
    });
  }
}
