import { Inject, Injectable } from '@nestjs/common';
import { Database } from '../../common/database/index.js';
import { CONFIG, type Config } from '../../config.js';
import { OnOrderChanges, type Order, type OrderChange } from '../orders/index.js';
import { type PointChange, RewardsService } from '../rewards/index.js';

/** Points for a confirmed order, which its refund takes back. */
@Injectable()
export class PurchasePoints {
  constructor(
    private readonly database: Database,
    private readonly rewards: RewardsService,
    @Inject(CONFIG) private readonly config: Config,
  ) {}

  @OnOrderChanges()
  async settle(changes: readonly OrderChange[]): Promise<void> {
    const ordersThatWere = (wanted: OrderChange['type']) =>
      changes.filter(({ type }) => type === wanted).map(({ order }) => order);
    // In this order, since one batch can both confirm and refund an order.
    const given = await this.give(ordersThatWere('confirmed'));
    const taken = await this.takeBack(ordersThatWere('refunded'));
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
  private async takeBack(orders: Order[]): Promise<PointChange[]> {
    if (orders.length === 0) return [];
    const rows = await this.database.query<{ order_id: string; points: string }>(
      'SELECT order_id, points FROM order_points WHERE order_id IN (?)',
      [orders.map(({ id }) => Number(id))],
    );
    const given = new Map(rows.map((row) => [row.order_id, Number(row.points)]));
    return orders.map(({ id, userId }) => ({
      userId,
      delta: -(given.get(id) ?? 0),
      reason: `Refund of order ${id}`,
    }));
  }
}
