import { Inject, Injectable } from '@nestjs/common';
import { Database } from '../../common/database/index.js';
import { CONFIG, type Config } from '../../config.js';
import { OnOrderChanges, type Order, type OrderChange, share } from '../orders/index.js';
import { type PointChange, RewardsService } from '../rewards/index.js';

/** Points for what was paid, which refunds take back in proportion. */
@Injectable()
export class PurchasePoints {
  constructor(
    private readonly database: Database,
    private readonly rewards: RewardsService,
    @Inject(CONFIG) private readonly config: Config,
  ) {}

  @OnOrderChanges({ acrossProducts: true })
  async settle(changes: readonly OrderChange[]): Promise<void> {
    const confirmed = changes.filter(({ type }) => type === 'confirmed');
    // In this order, since one batch can both confirm and refund an order.
    const given = await this.give(confirmed.map(({ order }) => order));
    const taken = await this.takeBack(changes.filter(({ refund }) => refund));
    await this.rewards.addPoints([...given, ...taken]);
  }

  private async give(orders: Order[]): Promise<PointChange[]> {
    const { CENTS_PER_POINT: rate } = this.config;
    const earning = orders.filter(({ totalCents }) => rate > 0 && totalCents >= rate);
    if (earning.length === 0) return [];
    const pointsFor = ({ totalCents }: Order) => Math.floor(totalCents / rate);
    await this.database.execute('INSERT INTO order_points (order_id, points) VALUES ?', [
      earning.map((order) => [order.id, pointsFor(order)]),
    ]);
    return earning.map((order) => ({
      userId: order.userId,
      delta: pointsFor(order),
      reason: `Order ${order.id}`,
    }));
  }

  /**
   * Takes back the points that were recorded, since `CENTS_PER_POINT` may have changed since the
   * sale.
   */
  private async takeBack(refunds: OrderChange[]): Promise<PointChange[]> {
    if (refunds.length === 0) return [];
    const rows = await this.database.query<{ order_id: string; points: string }>(
      'SELECT order_id, points FROM order_points WHERE order_id IN (?)',
      [refunds.map(({ order }) => Number(order.id))],
    );
    const given = new Map(rows.map((row) => [row.order_id, Number(row.points)]));
    return refunds.map(({ order: { id, userId, refundedCents, totalCents }, refund }) => {
      const takenBackAt = (cents: number) => share(given.get(id) ?? 0, cents, totalCents);
      const delta = takenBackAt(refundedCents - refund!.amountCents) - takenBackAt(refundedCents);
      return { userId, delta, reason: `Refund of order ${id}` };
    });
  }
}
