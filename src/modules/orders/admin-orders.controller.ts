import { Body, Controller, Get, Patch, Post, Query, type StreamableFile } from '@nestjs/common';
import { ApiProduces } from '@nestjs/swagger';
import { z } from 'zod';
import {
  CurrentCaller,
  HotPath,
  IdempotencyKey,
  IdParam,
  LeanRoute,
  type Page,
  pageOf,
  Refuses,
  type RequestKey,
  Returns,
  Summary,
} from '../../common/http/index.js';
import type { Caller } from '../../common/resilience/index.js';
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
  type CancelRequest,
  cancelRequestSchema,
  type ExportQuery,
  exportQuery,
  type Extension,
  extensionSchema,
  type NewRefund,
  newRefundSchema,
  type OrdersQuery,
  ordersQuery,
  type OrderUpdate,
  orderUpdateSchema,
  type Payment,
  paymentSchema,
  type ProductOrdersQuery,
  productOrdersQuery,
} from './order.schemas.js';
import { OrdersService } from './orders.service.js';
import { type Refund, refundSchema } from './refunds/refund.js';

@Controller('v1/admin')
@ForAdmins({ scope: 'orders' })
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

  @Patch('orders/:id')
  @Summary("Replace an order's metadata")
  @Returns(200, orderSchema)
  @Refuses({ 409: ['account_erased'] })
  update(
    @OrderId() id: string,
    @Body({ schema: orderUpdateSchema }) update: OrderUpdate,
  ): Promise<Order> {
    return this.amendments.apply(id, { kind: 'update', ...update });
  }

  @Post('orders/:id/confirm')
  @Summary('Confirm a held order')
  @HotPath()
  @LeanRoute()
  @Returns(200, orderSchema)
  @Refuses({
    409: [
      'order_cancelled',
      'order_expired',
      'payment_ref_mismatch',
      'payment_ref_reused',
      'metadata_mismatch',
    ],
  })
  confirm(
    @OrderId() id: string,
    @Body({ schema: paymentSchema }) payment: Payment,
    @CurrentCaller() caller: Caller,
  ): Promise<Order> {
    return this.amendments.apply(id, { kind: 'confirm', ...payment }, caller);
  }

  @Post('orders/:id/extend')
  @Summary("Extend an order's hold")
  @HotPath()
  @LeanRoute()
  @Returns(200, orderSchema)
  @Refuses({ 409: ['order_confirmed', 'order_cancelled', 'order_expired'] })
  extend(
    @OrderId() id: string,
    @Body({ schema: extensionSchema }) extension: Extension,
    @CurrentCaller() caller: Caller,
  ): Promise<Order> {
    return this.amendments.apply(id, { kind: 'extend', ...extension }, caller);
  }

  @Post('orders/:id/cancel')
  @Summary('Cancel or refund an order')
  @Returns(200, orderSchema)
  @Refuses({ 409: ['order_confirmed', 'order_expired'] })
  cancel(
    @OrderId() id: string,
    @Body({ schema: cancelRequestSchema }) cancellation: CancelRequest,
  ): Promise<Order> {
    return this.amendments.apply(id, { kind: 'cancel', ...cancellation });
  }

  @Post('orders/:id/refunds')
  @Summary('Refund some units of an order')
  @Returns(201, refundSchema)
  @Refuses({ 409: ['order_not_confirmed', 'order_cancelled', 'order_expired', 'refund_too_large'] })
  async refund(
    @OrderId() id: string,
    @IdempotencyKey() key: RequestKey,
    @Body({ schema: newRefundSchema }) wanted: NewRefund,
  ): Promise<Refund> {
    const { refund, replayed } = await this.amendments.refund(id, key.value, wanted);
    if (replayed) key.markReplayed();
    return refund;
  }

  @Get('orders/:id/refunds')
  @Summary("List all of an order's refunds")
  @Returns(200, pageOf(refundSchema))
  async listRefunds(@OrderId() id: string): Promise<Page<Refund>> {
    return { items: await this.orders.refundsOf(id), nextCursor: null };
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
