import { Global, Module } from '@nestjs/common';
import { APP_FILTER, APP_PIPE, DiscoveryModule } from '@nestjs/core';
import { Migrations } from '../database/index.js';
import { CreateIdempotencyKeys1798675200001 } from './idempotency/create-idempotency-keys.js';
import { Idempotency } from './idempotency/idempotency.js';
import { ProblemFilter } from './problem.filter.js';
import { FastPaths } from './fast-paths/fast-paths.js';
import { ValidationPipe } from './validation.pipe.js';

@Global()
@Migrations(CreateIdempotencyKeys1798675200001)
@Module({
  imports: [DiscoveryModule],
  providers: [
    Idempotency,
    FastPaths,
    { provide: APP_FILTER, useClass: ProblemFilter },
    { provide: APP_PIPE, useClass: ValidationPipe },
  ],
  exports: [Idempotency],
})
export class HttpModule {}
