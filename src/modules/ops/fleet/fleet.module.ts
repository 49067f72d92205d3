import { Module } from '@nestjs/common';
import { MetricsModule } from '../metrics/metrics.module.js';
import { FleetController } from './fleet.controller.js';
import { FleetService } from './fleet.service.js';
import { Sampler } from './sampler.js';
import { SnapshotStore } from './snapshot-store.js';

@Module({
  imports: [MetricsModule],
  controllers: [FleetController],
  providers: [FleetService, Sampler, SnapshotStore],
})
export class FleetModule {}
