import { Module } from '@nestjs/common';
import { OrdersModule, ProductsModule, StockModule } from 'breakwater/modules';
import { PageController } from './page.controller.js';
import { SampleSaleController } from './sample-sale.controller.js';
import { SampleSale } from './sample-sale.js';

@Module({
  imports: [OrdersModule, ProductsModule, StockModule],
  controllers: [PageController, SampleSaleController],
  providers: [SampleSale],
})
export class StorefrontModule {}
