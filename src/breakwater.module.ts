import { ConfigurableModuleBuilder, Global, Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { AggregationModule } from './common/aggregation/index.js';
import { BatchingModule } from './common/batching/index.js';
import { Calendar } from './common/counting/index.js';
import { DecoratedMethods } from './common/decorating/index.js';
import { DisplayCacheModule } from './common/display-cache/index.js';
import {
  type BreakwaterOptions,
  DEFAULT_KEY_PREFIX,
  FailedStart,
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
import { RedisOnlyModule } from './redis-only.module.js';
import { WithMysqlModule } from './with-mysql.module.js';

const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } =
  new ConfigurableModuleBuilder<BreakwaterOptions>()
    .setClassMethodName('forRoot')
    .setExtras<Pick<BreakwaterOptions, 'dataSource'>>(
      { dataSource: undefined },
      (module, { dataSource }) => ({
        ...module,
        imports: [
          ...(module.imports ?? []),
          dataSource === false ? RedisOnlyModule : WithMysqlModule.on(dataSource),
        ],
      }),
    )
    .build();

const SERVICES = [
  Calendar,
  Callers,
  DecoratedMethods,
  FailedStart,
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
  RedisModule,
  AggregationModule,
  BatchingModule,
  LockingModule,
  RateLimitModule,
  DisplayCacheModule,
];

/**
 * All that the decorators need. It works on the app's TypeORM data source, or with
 * `dataSource: false` on Redis alone, and adds no routes. Import it once, with `forRoot` or
 * `forRootAsync`.
 *
 * @example
 * @Module({ imports: [TypeOrmModule.forRoot({ … }), BreakwaterModule.forRoot({ redisUrl })] })
 * export class AppModule {}
 */
@Global()
@Module({
  imports: [DiscoveryModule, ...PATTERNS],
  providers: [
    ...SERVICES,
    {
      provide: Settings,
      inject: [MODULE_OPTIONS_TOKEN, { token: DEFAULT_KEY_PREFIX, optional: true }],
      useFactory: (options: BreakwaterOptions, keyPrefix?: string) =>
        new Settings(options, keyPrefix),
    },
  ],
  exports: [Settings, ...SERVICES, ...PATTERNS],
})
export class BreakwaterModule extends ConfigurableModuleClass {}
