import { ConfigurableModuleBuilder, Global, Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { DataSource } from 'typeorm';
import { AggregationModule } from './common/aggregation/index.js';
import { BatchingModule } from './common/batching/index.js';
import { CacheModule } from './common/cache/index.js';
import { CountingModule } from './common/counting/index.js';
import { DatabaseModule } from './common/database/index.js';
import { DecoratedMethods } from './common/decorating/index.js';
import { DisplayCacheModule } from './common/display-cache/index.js';
import {
  type BreakwaterOptions,
  FailedStartModule,
  PeriodicTasks,
  Settings,
  Shutdown,
  TimeLimits,
  UnsettledWork,
} from './common/lifecycle/index.js';
import { LockingModule } from './common/locking/index.js';
import { Health, Metrics } from './common/observability/index.js';
import { RateLimitModule } from './common/rate-limit/index.js';
import { RedisModule } from './common/redis/index.js';
import { Callers, Fallbacks, Loads, SharedWork } from './common/resilience/index.js';
import { WriteBufferModule } from './common/write-buffer/index.js';

const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } =
  new ConfigurableModuleBuilder<BreakwaterOptions>().setClassMethodName('forRoot').build();

const SERVICES = [
  Callers,
  DecoratedMethods,
  Fallbacks,
  Health,
  Loads,
  Metrics,
  PeriodicTasks,
  SharedWork,
  Shutdown,
  TimeLimits,
  UnsettledWork,
];

const PATTERNS = [
  DatabaseModule,
  RedisModule,
  AggregationModule,
  BatchingModule,
  LockingModule,
  RateLimitModule,
  CacheModule,
  DisplayCacheModule,
  CountingModule,
  WriteBufferModule,
];

/**
 * All that the decorators need. It uses the app's TypeORM data source, creates its own tables and
 * adds no routes. Import it once, with `forRoot` or `forRootAsync`.
 *
 * @example
 * @Module({ imports: [TypeOrmModule.forRoot({ … }), BreakwaterModule.forRoot({ redisUrl })] })
 * export class AppModule {}
 */
@Global()
@Module({
  imports: [DiscoveryModule, FailedStartModule, ...PATTERNS],
  providers: [
    ...SERVICES,
    {
      provide: Settings,
      inject: [MODULE_OPTIONS_TOKEN, DataSource],
      useFactory: (options: BreakwaterOptions, { driver }: DataSource) =>
        new Settings(options, driver.database ?? 'breakwater'),
    },
  ],
  exports: [Settings, ...SERVICES, ...PATTERNS],
})
export class BreakwaterModule extends ConfigurableModuleClass {}
