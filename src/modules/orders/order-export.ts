import { Injectable, type StreamableFile } from '@nestjs/common';
import { allPages, csvDownload, type PageQuery } from '../../common/http/index.js';
import { UsersService } from '../users/index.js';
import type { ExportQuery } from './order.schemas.js';
import { OrdersService } from './orders.service.js';

/** A product's orders with their buyers, as CSV. */
@Injectable()
export class OrderExport {
  constructor(
    private readonly orders: OrdersService,
    private readonly users: UsersService,
  ) {}

  download(productId: number, filter: ExportQuery): Promise<StreamableFile> {
    return csvDownload({
      filename: `product-${productId}-orders.csv`,
      columns: [
        ...(['id', 'status', 'quantity', 'unitPriceCents', 'totalCents'] as const),
        ...(['createdAt', 'confirmedAt', 'cancelledAt', 'paymentRef'] as const),
        ...(['userId', 'email', 'nickname', 'externalId'] as const),
      ],
      rows: allPages((query) => this.page(productId, { ...query, ...filter })),
    });
  }

  private async page(productId: number, query: PageQuery & ExportQuery) {
    const { items: orders, nextCursor } = await this.orders.listOfProduct(productId, query);
    const buyers = await this.users.findAccounts([...new Set(orders.map(({ userId }) => userId))]);
    const items = orders.map((order) => {
      const { email, nickname, externalId } = buyers.get(order.userId) ?? {};
      return { email, nickname, externalId, ...order };
    });
    return { items, nextCursor };
  }
}
