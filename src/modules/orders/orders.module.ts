import { Module } from '@nestjs/common';
import { Migrations } from '../../common/database/index.js';
import { ProductsModule } from '../products/index.js';
import { ReservationsModule } from '../reservations/index.js';
import { StockModule } from '../stock/index.js';
import { UsersModule } from '../users/index.js';
import { AdminOrdersController } from './admin-orders.controller.js';
import { AmendmentWriter } from './amending/amendment-writer.js';
import { Amendments } from './amending/amendments.js';
import { HoldExpiry } from './amending/hold-expiry.js';
import { OrderChanges } from './changes/order-changes.js';
import { OrderFeed } from './changes/order-feed.js';
import { CreateOrders1798675200032 } from './migrations/create-orders.js';
import { OrderExport } from './order-export.js';
import { OrderTotals } from './order-totals.js';
import { OrdersController } from './orders.controller.js';
import { OrdersService } from './orders.service.js';
import { Checkout } from './placing/checkout.js';
import { PlacementQueries } from './placing/placement-queries.js';

@Migrations(CreateOrders1798675200032)
@Module({
  imports: [ProductsModule, ReservationsModule, StockModule, UsersModule],
  controllers: [OrdersController, AdminOrdersController],
  providers: [
    Amendments,
    AmendmentWriter,
    Checkout,
    HoldExpiry,
    OrderChanges,
    OrderExport,
    OrderFeed,
    OrdersService,
    OrderTotals,
    PlacementQueries,
  ],
  exports: [Amendments, Checkout, OrdersService, OrderTotals],
})
export class OrdersModule {}
