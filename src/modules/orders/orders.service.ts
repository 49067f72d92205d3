import { Injectable } from '@nestjs/common';
import { Batched } from '../../common/batching/index.js';
import { Database, MayLag } from '../../common/database/index.js';
import { found, type Page, type PageQuery, toPage } from '../../common/http/index.js';
import { ProductsService } from '../products/index.js';
import { OrderConnections } from './committing/order-connections.js';
import { listStatement } from './list-statement.js';
import { type OrderRow, toOrder } from './order-row.js';
import { OrderTable } from './order-table.js';
import type { Order } from './order.js';
import type { OrdersQuery, ProductOrdersQuery } from './order.schemas.js';
import { RefundTable } from './refunds/refund-table.js';
import type { Refund } from './refunds/refund.js';

/** Reads orders. `Checkout` places them, and `Amendments` changes them. */
@Injectable()
export class OrdersService {
  constructor(
    private readonly database: Database,
    private readonly connections: OrderConnections,
    private readonly table: OrderTable,
    private readonly refunds: RefundTable,
    private readonly products: ProductsService,
  ) {}

  @Batched()
  async findMany(ids: string[]): Promise<Map<string, Order>> {
    const rows = await this.connections.read(() => this.table.read(ids));
    return new Map(rows.map((row) => [row.id, toOrder(row)]));
  }

  async get(id: string): Promise<Order> {
    return found((await this.findMany([id])).get(id), 'order');
  }

  /** Another user's order is a 404, like one that does not exist. */
  async getOwn(userId: number, id: string): Promise<Order> {
    const order = await this.get(id);
    return found(order.userId === userId ? order : null, 'order');
  }

  listOwn(userId: number, query: PageQuery): Promise<Page<Order>> {
    return this.page({ ...query, userId });
  }

  @MayLag()
  list(query: OrdersQuery): Promise<Page<Order>> {
    return this.page(query);
  }

  /**
   * A deleted product's orders stay readable. It is a 404 only if the product has no orders either.
   */
  async listOfProduct(productId: number, query: ProductOrdersQuery): Promise<Page<Order>> {
    const page = await this.list({ ...query, productId });
    if (page.items.length === 0 && !(await this.products.find(productId))) {
      found((await this.page({ productId, limit: 1 })).items[0], 'product');
    }
    return page;
  }

  /** All of an order's refunds, newest first. */
  async refundsOf(id: string): Promise<Refund[]> {
    await this.get(id);
    const stored = (await this.refunds.ofOrders([id])).get(id) ?? [];
    return stored.map(({ refund }) => refund).reverse();
  }

  private async page(query: OrdersQuery): Promise<Page<Order>> {
    const select = () => this.database.query<OrderRow>(...listStatement(query));
    return toPage(await this.connections.read(select), query, toOrder);
  }
}
