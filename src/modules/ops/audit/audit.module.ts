import { Module } from '@nestjs/common';
import { OrdersModule } from '../../orders/index.js';
import { StockModule } from '../../stock/index.js';
import { AuditController } from './audit.controller.js';
import { AuditService } from './audit.service.js';

@Module({
  imports: [OrdersModule, StockModule],
  controllers: [AuditController],
  providers: [AuditService],
})
export class AuditModule {}
