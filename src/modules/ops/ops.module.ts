import { Module } from '@nestjs/common';
import { AuditModule } from './audit/audit.module.js';
import { DeadLettersModule } from './dead-letters/dead-letters.module.js';
import { HealthController } from './health.controller.js';

@Module({ imports: [AuditModule, DeadLettersModule], controllers: [HealthController] })
export class OpsModule {}
