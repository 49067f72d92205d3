import { Injectable } from '@nestjs/common';
import { Batched } from '../../common/batching/index.js';
import { Database, MayLag } from '../../common/database/index.js';
import { found, type Page, type PageQuery, toPage } from '../../common/http/index.js';
import { ProductsService } from '../products/index.js';
import { listStatement } from './list-statement.js';
import { type OrderRow, toOrder } from './order-row.js';
import type { Order } from './order.js';
import type { OrdersQuery, ProductOrdersQuery } from './order.schemas.js';

/** Reads orders. `Checkout` places them, and `Amendments` changes them. */
@Injectable()
export class OrdersService {
  constructor(
    private readonly database: Database,
    private readonly products: ProductsService,
  ) {}

  @Batched()
  async findMany(ids: string[]): Promise<Map<string, Order>> {
    const sql = 'SELECT * FROM orders WHERE id IN (?)';
    const rows = await this.database.query<OrderRow>(sql, [ids.map(Number)]);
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

  private async page(query: OrdersQuery): Promise<Page<Order>> {
    return toPage(await this.database.query<OrderRow>(...listStatement(query)), query, toOrder);
  }
}
