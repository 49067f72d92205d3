import { Module } from '@nestjs/common';
import { MetricsModule } from '../metrics/metrics.module.js';
import { Board } from './board.js';
import { FleetController } from './fleet.controller.js';
import { FleetService } from './fleet.service.js';
import { Sampler } from './sampler.js';

@Module({
  imports: [MetricsModule],
  controllers: [FleetController],
  providers: [Board, FleetService, Sampler],
})
export class FleetModule {}
