import { applyDecorators, SetMetadata, UseInterceptors } from '@nestjs/common';
import type { MethodDecoratorFor } from '../decorating/index.js';
import { AggregationInterceptor, PAGE_OPTIONS } from './aggregation.interceptor.js';
import { type PageOptions, partLimits, type Parts } from './parts.js';

/**
 * Loads the named parts that a route returns concurrently, each with its own timeout, concurrency
 * limit and circuit breaker. The response holds each part's value, and lists under `degraded` the
 * parts that used their fallback. On an HTTP route, `Server-Timing` reports their times. It also
 * works on a GraphQL query or mutation and on a message handler. Anywhere else, start-up fails.
 *
 * @example
 * @Get(':id/overview')
 * @Aggregated({ timeout: '200ms' })
 * overview(@Param('id') id: string): Parts {
 *   return {
 *     article: () => this.articles.find(id),
 *     related: { load: (signal) => this.search.similarTo(id, signal), fallback: [] },
 *   };
 * }
 */
export function Aggregated(
  options: PageOptions = {},
): MethodDecoratorFor<
  (...args: never[]) => Parts | Promise<Parts>,
  'Have this method return named parts, each a function that loads its value'
> {
  partLimits('@Aggregated', options);
  return applyDecorators(
    SetMetadata(PAGE_OPTIONS, options),
    UseInterceptors(AggregationInterceptor),
  );
}
