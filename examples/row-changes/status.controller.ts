import { Controller, Get } from '@nestjs/common';
import { Health, Metrics } from 'breakwater';

@Controller()
export class StatusController {
  constructor(
    private readonly health: Health,
    private readonly metrics: Metrics,
  ) {}

  @Get('health/ready')
  ready() {
    return this.health.report();
  }

  @Get('metrics')
  scrape(): Promise<string> {
    return this.metrics.registry.metrics();
  }
}
