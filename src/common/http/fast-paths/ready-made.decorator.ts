import { applyDecorators, RequestMethod } from '@nestjs/common';
import { EXCEPTION_FILTERS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import { type CacheDefinition, Caches } from '../../cache/index.js';
import { WithEtag } from '../etag.js';
import { AddFastPath, type AllowList } from './fast-path.js';
import { keyCheckOf } from './key-check.js';
import { ReadyMadeAnswers } from './ready-made-answers.js';
import { httpMethodOf, parametersOf, pathParametersOf, statusOf } from './route.js';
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
  { param = 'id', body = (value) => value }: ReadyMadeOptions<Value> = {},
): MethodDecorator {
  return applyDecorators(
    WithEtag(),
    AddFastPath({
      decorator: 'ReadyMade',
      allowList: allowListFor(param),
      create(route, providers) {
        const caches = providers.get(Caches, { strict: false });
        return new ReadyMadeAnswers(caches, cache, param, keyCheckOf(parametersOf(route)), body);
      },
    }),
  );
}

/** The answer may depend on the key, and on nothing else in the request. */
function allowListFor(param: string): AllowList {
  return {
    callsMethod: false,
    // Every request that fails goes through the handler, and so reaches the filters.
    metadata: [EXCEPTION_FILTERS_METADATA],
    allowsParameter: ({ kind, data }) => kind === RouteParamtypes.PARAM && data === param,
    otherObstacles: (route) => [
      httpMethodOf(route) !== RequestMethod.GET && 'a method other than GET',
      statusOf(route) !== 200 && 'a status other than 200',
      ...route.registrations.map(
        ({ url }) =>
          pathParametersOf(url).join() !== param && `path parameters other than just :${param}`,
      ),
      ...addedSendingSteps(route),
    ],
  };
}
