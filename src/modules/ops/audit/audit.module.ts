import { Module } from '@nestjs/common';
import { OrdersModule } from '../../orders/index.js';
import { ProductsModule } from '../../products/index.js';
import { StockModule } from '../../stock/index.js';
import { AuditController } from './audit.controller.js';
import { AuditService } from './audit.service.js';

@Module({
  imports: [OrdersModule, ProductsModule, StockModule],
  controllers: [AuditController],
  providers: [AuditService],
})
export class AuditModule {}
