import { Body, Controller, Get, Post, Query, type StreamableFile } from '@nestjs/common';
import { ApiProduces } from '@nestjs/swagger';
import { z } from 'zod';
import { IdParam, type Page, pageOf, Returns, Summary } from '../../common/http/index.js';
import { ForAdmins } from '../access/index.js';
import { Amendments } from './amending/amendments.js';
import {
  type FeedPage,
  feedPageSchema,
  type FeedQuery,
  feedQuery,
} from './changes/order-change.js';
import { OrderFeed } from './changes/order-feed.js';
import { OrderExport } from './order-export.js';
import { OrderId } from './order-id.js';
import { type Order, orderSchema } from './order.js';
import {
  type Cancellation,
  cancellationSchema,
  type ExportQuery,
  exportQuery,
  type Extension,
  extensionSchema,
  type OrdersQuery,
  ordersQuery,
  type Payment,
  paymentSchema,
  type ProductOrdersQuery,
  productOrdersQuery,
} from './order.schemas.js';
import { OrdersService } from './orders.service.js';

@Controller('v1/admin')
@ForAdmins({ orOrdersToken: true })
export class AdminOrdersController {
  constructor(
    private readonly orders: OrdersService,
    private readonly amendments: Amendments,
    private readonly feed: OrderFeed,
    private readonly exporter: OrderExport,
  ) {}

  @Get('orders')
  @Summary('List orders')
  @Returns(200, pageOf(orderSchema))
  list(@Query({ schema: ordersQuery }) query: OrdersQuery): Promise<Page<Order>> {
    return this.orders.list(query);
  }

  @Get('orders/:id')
  @Summary('Get any order')
  @Returns(200, orderSchema)
  get(@OrderId() id: string): Promise<Order> {
    return this.orders.get(id);
  }

  @Post('orders/:id/confirm')
  @Summary('Confirm a held order')
  @Returns(200, orderSchema)
  async confirm(
    @OrderId() id: string,
    @Body({ schema: paymentSchema }) payment: Payment,
  ): Promise<Order> {
    return this.amendments.apply(await this.orders.get(id), { kind: 'confirm', ...payment });
  }

  @Post('orders/:id/extend')
  @Summary("Extend an order's hold")
  @Returns(200, orderSchema)
  async extend(
    @OrderId() id: string,
    @Body({ schema: extensionSchema }) extension: Extension,
  ): Promise<Order> {
    return this.amendments.apply(await this.orders.get(id), { kind: 'extend', ...extension });
  }

  @Post('orders/:id/cancel')
  @Summary('Cancel or refund an order')
  @Returns(200, orderSchema)
  async cancel(
    @OrderId() id: string,
    @Body({ schema: cancellationSchema }) cancellation: Cancellation,
  ): Promise<Order> {
    return this.amendments.apply(await this.orders.get(id), { kind: 'cancel', ...cancellation });
  }

  @Get('order-changes')
  @Summary('Poll the feed of order changes')
  @Returns(200, feedPageSchema)
  changes(@Query({ schema: feedQuery }) query: FeedQuery): Promise<FeedPage> {
    return this.feed.read(query);
  }

  @Get('products/:id/orders')
  @Summary("List a product's orders")
  @Returns(200, pageOf(orderSchema))
  listOfProduct(
    @IdParam() productId: number,
    @Query({ schema: productOrdersQuery }) query: ProductOrdersQuery,
  ): Promise<Page<Order>> {
    return this.orders.listOfProduct(productId, query);
  }

  @Get('products/:id/orders.csv')
  @Summary("Download a product's orders")
  @ApiProduces('text/csv')
  @Returns(200, z.string())
  download(
    @IdParam() productId: number,
    @Query({ schema: exportQuery }) filter: ExportQuery,
  ): Promise<StreamableFile> {
    return this.exporter.download(productId, filter);
  }
}
