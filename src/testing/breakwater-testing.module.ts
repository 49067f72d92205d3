import { type DynamicModule, Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { AggregationModule } from '../common/aggregation/index.js';
import { Caches } from '../common/cache/index.js';
import { DecoratedMethods, PASS_THROUGH, runtimeSlots } from '../common/decorating/index.js';
import { UnsettledWork } from '../common/lifecycle/index.js';
import { Metrics } from '../common/observability/index.js';
import { RateLimits } from '../common/rate-limit/index.js';
import { Fallbacks } from '../common/resilience/index.js';

const NEED_NO_SERVER = [DecoratedMethods, Fallbacks, Metrics, UnsettledWork];

const NO_CACHES = {
  getOrLoad: (_cache: unknown, key: unknown, load: (key: unknown) => Promise<unknown>) => load(key),
  peek: () => undefined,
  evict: (cache: unknown) => Promise.resolve(typeof cache === 'string' ? false : undefined),
  evictTags: () => Promise.resolve(),
  names: () => [],
  hottest: () => [],
} satisfies Record<keyof Caches, unknown>;

/**
 * Takes the place of `BreakwaterModule` in a test with no servers. Decorators just call their
 * methods, `Caches` just loads, rate limits are off and pages are assembled as usual. Provide your
 * own stand-in for any other service that your class calls itself, such as `Database` or `Counters`.
 *
 * @example
 * const testing = await Test.createTestingModule({
 *   imports: [BreakwaterTestingModule.forRoot()],
 *   providers: [ArticlesService, { provide: getRepositoryToken(Article), useValue: fake }],
 * }).compile();
 */
@Module({
  imports: [DiscoveryModule, AggregationModule],
  providers: [
    ...NEED_NO_SERVER,
    { provide: Caches, useValue: NO_CACHES },
    { provide: PASS_THROUGH, useValue: true },
    { provide: RateLimits, useValue: { enabled: false, enforce: () => Promise.resolve() } },
  ],
  exports: [...NEED_NO_SERVER, AggregationModule, Caches, PASS_THROUGH, RateLimits],
})
export class BreakwaterTestingModule {
  /** Call it once the classes under test are imported, which is when their needs are known. */
  static forRoot(): DynamicModule {
    const runtimes = [...runtimeSlots.keys()];
    return {
      module: BreakwaterTestingModule,
      global: true,
      providers: runtimes.map((provide) => ({ provide, useValue: {} })),
      exports: runtimes,
    };
  }
}
