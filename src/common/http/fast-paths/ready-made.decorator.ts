import { applyDecorators, RequestMethod } from '@nestjs/common';
import { EXCEPTION_FILTERS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import { CacheDefinition, Caches } from '../../cache/index.js';
import { DisplayMemory, type KeepOptions } from '../../display-cache/index.js';
import { toMilliseconds } from '../../lifecycle/index.js';
import { type CachingConfig, isForDisplay } from '../cache-control/route-policy.js';
import { WithEtag } from '../etag.js';
import { AddFastPath, type AllowList, type Obstacle } from './fast-path.js';
import { KeptAnswers } from './kept-answers.js';
import { keyCheckOf } from './key-check.js';
import { LeanHandler } from './lean-handler.js';
import { ReadyMadeAnswers } from './ready-made-answers.js';
import { httpMethodOf, parametersOf, pathParametersOf, type Route, statusOf } from './route.js';
import { addedSendingSteps } from './sending-steps.js';

export interface ReadyMadeOptions<Value> {
  /** The path parameter that is the cache's key. Default: `id`. */
  readonly param?: string;
  /**
   * The body that the handler returns for a cached value, or `undefined` to leave the request to
   * the handler, as for a draft. It must depend on nothing but the value. Default: the value
   * itself.
   */
  readonly body?: (value: Value) => object | undefined;
}

/**
 * Answers a public GET from the cache's entry in memory, before Nest's pipeline runs. The JSON and
 * its `ETag` are computed once per entry. The handler runs as usual if the entry is not in memory.
 * It also does if the route has a guard, a pipe, a second parameter or the like, which a warning at
 * start-up reports.
 *
 * @example
 * @Get(':id')
 * @Public()
 * @ReadyMade(articles, { body: (article) => (article.isDraft ? undefined : article) })
 * find(@IdParam() id: number) { … }
 */
export function ReadyMade<Key, Value extends object>(
  cache: CacheDefinition<Key, Value>,
  options?: ReadyMadeOptions<Value>,
): MethodDecorator;
/**
 * Repeats the handler's answer to a public GET for a moment, from this process's memory, to every
 * request with the same path parameters and query. The answer must depend on nothing else in the
 * request. An eviction from a cache in `dependsOn` shows at once, and any other change up to
 * `keepFor` later. Errors are not kept.
 *
 * @example
 * @Get('most-liked')
 * @Public()
 * @ReadyMade({ keepFor: '500ms', dependsOn: [articles] })
 * mostLiked(@Query({ schema: pageQuery }) query: PageQuery) { … }
 */
export function ReadyMade(options: KeepOptions): MethodDecorator;
export function ReadyMade(
  source: CacheDefinition<unknown, object> | KeepOptions,
  options: ReadyMadeOptions<object> = {},
): MethodDecorator {
  // A circular import leaves a cache undefined, which `Caches` explains.
  return !source || source instanceof CacheDefinition
    ? fromEntry(source, options)
    : fromRecentAnswers(source);
}

function fromEntry(
  cache: CacheDefinition<unknown, object>,
  { param = 'id', body = (value) => value }: ReadyMadeOptions<object>,
): MethodDecorator {
  return applyDecorators(
    WithEtag(),
    AddFastPath({
      decorator: 'ReadyMade',
      allowList: allowOnlyKey(param),
      create(route, providers) {
        const caches = providers.get(Caches, { strict: false });
        return new ReadyMadeAnswers(caches, cache, param, keyCheckOf(parametersOf(route)), body);
      },
    }),
  );
}

function fromRecentAnswers({ keepFor, dependsOn = [] }: KeepOptions): MethodDecorator {
  const keepForMs = toMilliseconds(keepFor, 'keepFor of @ReadyMade');
  if (!Array.isArray(dependsOn))
    throw new TypeError('dependsOn of @ReadyMade must be a list of caches.');
  return AddFastPath({
    decorator: 'ReadyMade',
    allowList: ONLY_PATH_AND_QUERY,
    create: (route, providers) =>
      new KeptAnswers(
        providers.get(DisplayMemory, { strict: false }).open(keepForMs, dependsOn),
        new LeanHandler(route, providers),
        route.registrations[0]!.config as CachingConfig,
      ),
  });
}

/** The answer may depend on the key, and on nothing else in the request. */
function allowOnlyKey(param: string): AllowList {
  return {
    callsMethod: false,
    // Every request that fails goes through the handler, and so reaches the filters.
    metadata: [EXCEPTION_FILTERS_METADATA],
    allowsParameter: ({ kind, data }) => kind === RouteParamtypes.PARAM && data === param,
    otherObstacles: (route) => [
      ...route.registrations.map(
        ({ url }) =>
          pathParametersOf(url).join() !== param && `path parameters other than just :${param}`,
      ),
      route.registrations.some(isForDisplay) && '@ForDisplay()',
      ...obstaclesToSending(route),
    ],
  };
}

/** Filters are left out, since a `LeanHandler` calls the method. */
const ONLY_PATH_AND_QUERY: AllowList = {
  callsMethod: false,
  metadata: [],
  allowsParameter: ({ kind }) => kind === RouteParamtypes.PARAM || kind === RouteParamtypes.QUERY,
  otherObstacles: obstaclesToSending,
};

function obstaclesToSending(route: Route): Obstacle[] {
  return [
    httpMethodOf(route) !== RequestMethod.GET && 'a method other than GET',
    statusOf(route) !== 200 && 'a status other than 200',
    ...addedSendingSteps(route),
  ];
}
