import type { ExecutionContext } from '@nestjs/common';
import type { LimitedResponse } from './rate-limits.js';

interface LimitedCall {
  readonly request: object;
  /**
   * Absent for GraphQL, where many calls share one response, and its status describes none of them.
   */
  readonly response?: LimitedResponse;
}

/** The HTTP request behind a call of a route, a query or a mutation. */
export function limitedCallOf(context: ExecutionContext): LimitedCall {
  const type = context.getType<string>();
  if (type === 'http') {
    const http = context.switchToHttp();
    return { request: http.getRequest(), response: http.getResponse() };
  }
  // Nest's GraphQL drivers put the request in the context. Over a WebSocket, `req` has no `ip`.
  const request = type === 'graphql' && context.getArgByIndex<{ req?: object } | undefined>(2)?.req;
  if (request && 'ip' in request) return { request };
  throw new TypeError(
    `@RateLimit on ${context.getClass().name}.${context.getHandler().name} found no HTTP request ` +
      `in this ${type} call. Remove it, and call RateLimits.enforce(rule, key) in the method.`,
  );
}
