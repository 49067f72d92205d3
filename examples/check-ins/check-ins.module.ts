import { Module } from '@nestjs/common';
import { Migrations } from 'breakwater';
import { RewardsModule, UsersModule } from 'breakwater/modules';
import { Activity } from './activity.js';
import { AdminCheckInsController } from './admin-check-ins.controller.js';
import { CheckInDays } from './check-in-days.js';
import { CheckInsController } from './check-ins.controller.js';
import { CheckInsService } from './check-ins.service.js';
import { CreateCheckIns1798761600001 } from './create-check-ins.js';

@Migrations(CreateCheckIns1798761600001)
@Module({
  imports: [RewardsModule, UsersModule],
  controllers: [CheckInsController, AdminCheckInsController],
  providers: [CheckInsService, CheckInDays, Activity],
})
export class CheckInsModule {}
