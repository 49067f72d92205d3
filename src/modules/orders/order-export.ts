import { Injectable, type StreamableFile } from '@nestjs/common';
import { allPages, csvDownload, type PageQuery } from '../../common/http/index.js';
import { distinct } from '../../common/lists/index.js';
import { ProductsService } from '../products/index.js';
import { UsersService } from '../users/index.js';
import { amountsByLine } from './money.js';
import type { Order } from './order.js';
import type { ExportQuery } from './order.schemas.js';
import { OrdersService } from './orders.service.js';

/** A product's packing list as CSV: a row for each order line that has it or one of its variants. */
@Injectable()
export class OrderExport {
  constructor(
    private readonly orders: OrdersService,
    private readonly products: ProductsService,
    private readonly users: UsersService,
  ) {}

  download(productId: number, filter: ExportQuery): Promise<StreamableFile> {
    return csvDownload({
      filename: `product-${productId}-orders.csv`,
      columns: [
        ...(['id', 'status', 'quantity', 'unitPriceCents', 'totalCents'] as const),
        ...(['createdAt', 'confirmedAt', 'cancelledAt', 'paymentRef'] as const),
        ...(['userId', 'email', 'nickname', 'externalId'] as const),
        ...(['productId', 'sku', 'name', 'discountCents', 'refundedQuantity'] as const),
        ...(['refundedCents', 'orderLines', 'orderTotalCents', 'metadata'] as const),
      ],
      rows: allPages((query) => this.page(productId, { ...query, ...filter })),
    });
  }

  private async page(productId: number, query: PageQuery & ExportQuery) {
    const { items: orders, nextCursor } = await this.orders.listOfProduct(productId, query);
    const lines = orders
      .flatMap(linesWithAmounts)
      .filter(({ line }) => line.productId === productId || line.parentId === productId);
    const buyers = await this.users.findAccounts(distinct(orders.map(({ userId }) => userId)));
    const products = await this.products.findMany(
      distinct(lines.map(({ line }) => line.productId)),
    );
    const items = lines.map(({ order, line, amounts }) => {
      const [buyer, product] = [buyers.get(order.userId), products.get(line.productId)];
      return {
        id: order.id,
        status: order.status,
        quantity: line.quantity,
        unitPriceCents: line.unitPriceCents,
        totalCents: amounts.totalCents,
        createdAt: order.createdAt,
        confirmedAt: order.confirmedAt,
        cancelledAt: order.cancelledAt,
        paymentRef: order.paymentRef,
        userId: order.userId,
        email: buyer?.email,
        nickname: buyer?.nickname,
        externalId: buyer?.externalId,
        productId: line.productId,
        sku: product?.sku,
        name: product?.name,
        discountCents: line.quantity * line.unitPriceCents - amounts.totalCents,
        refundedQuantity: line.refundedQuantity,
        refundedCents: amounts.refundedCents,
        orderLines: order.lines.length,
        orderTotalCents: order.totalCents,
        metadata: order.metadata,
      };
    });
    return { items, nextCursor };
  }
}

function linesWithAmounts(order: Order) {
  return amountsByLine(order).map((amounts, at) => ({ order, line: order.lines[at]!, amounts }));
}
