import { Module } from '@nestjs/common';
import { Migrations } from '../../common/database/index.js';
import { RewardsModule } from '../rewards/index.js';
import { CreateSales1798675200033 } from './migrations/create-sales.js';
import { PurchasePoints } from './purchase-points.js';

@Migrations(CreateSales1798675200033)
@Module({ imports: [RewardsModule], providers: [PurchasePoints] })
export class SalesModule {}
