import { Module } from '@nestjs/common';
import { Migrations } from '../../common/database/index.js';
import { UniqueIds } from '../../common/timeline/index.js';
import { ProductsModule } from '../products/index.js';
import { ReservationsModule } from '../reservations/index.js';
import { RewardsModule } from '../rewards/index.js';
import { StockModule } from '../stock/index.js';
import { UsersModule } from '../users/index.js';
import { AdminOrdersController } from './admin-orders.controller.js';
import { AmendmentReads } from './amending/amendment-reads.js';
import { AmendmentWriter } from './amending/amendment-writer.js';
import { Amendments } from './amending/amendments.js';
import { Bookkeeper } from './bookkeeper.js';
import { OrderChanges } from './changes/order-changes.js';
import { OrderFeed } from './changes/order-feed.js';
import { OrderHistory } from './changes/order-history.js';
import { OrderUpdates } from './changes/order-updates.js';
import { GroupCommits } from './committing/group-commit.js';
import { OrderConnections } from './committing/order-connections.js';
import { RowLocks } from './committing/row-locks.js';
import { AddOrderLines1798761600032 } from './migrations/add-order-lines.js';
import { CreateOrderUpdates1798761600170 } from './migrations/create-order-updates.js';
import { CreateOrders1798675200032 } from './migrations/create-orders.js';
import { WidenRefundNumbers1798761600171 } from './migrations/widen-refund-numbers.js';
import { OrderExport } from './order-export.js';
import { OrderTable } from './order-table.js';
import { OrderTotals } from './order-totals.js';
import { OrdersHandover } from './orders-handover.js';
import { OrdersController } from './orders.controller.js';
import { OrdersService } from './orders.service.js';
import { Rulings } from './placing/before-orders.js';
import { Checkout } from './placing/checkout.js';
import { PlacementReads } from './placing/placement-reads.js';
import { PlacementWriter } from './placing/placement-writer.js';
import { Placements } from './placing/placements.js';
import { TurnOrders } from './placing/turn-orders.js';
import { RefundTable } from './refunds/refund-table.js';
import { ClosedBuyers } from './releasing/closed-buyers.js';
import { HoldExpiry } from './releasing/hold-expiry.js';
import { Releases } from './releasing/releases.js';

@Migrations(
  CreateOrders1798675200032,
  AddOrderLines1798761600032,
  CreateOrderUpdates1798761600170,
  WidenRefundNumbers1798761600171,
)
@UniqueIds('orders')
@Module({
  imports: [ProductsModule, ReservationsModule, RewardsModule, StockModule, UsersModule],
  controllers: [OrdersController, AdminOrdersController],
  providers: [
    AmendmentReads,
    Amendments,
    AmendmentWriter,
    Bookkeeper,
    Checkout,
    ClosedBuyers,
    GroupCommits,
    HoldExpiry,
    OrderChanges,
    OrderConnections,
    OrderExport,
    OrderFeed,
    OrderHistory,
    OrdersHandover,
    OrdersService,
    OrderTable,
    OrderTotals,
    OrderUpdates,
    PlacementReads,
    Placements,
    PlacementWriter,
    RefundTable,
    Releases,
    RowLocks,
    Rulings,
    TurnOrders,
  ],
  exports: [Amendments, Checkout, OrderFeed, OrderHistory, OrdersService, OrderTotals, TurnOrders],
})
export class OrdersModule {}
