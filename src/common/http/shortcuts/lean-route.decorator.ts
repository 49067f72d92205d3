import { applyDecorators, SetMetadata } from '@nestjs/common';
import { AddRouteConfig } from '../route-config.js';

export const LEAN_ROUTE = Symbol('LeanRoute');

/** What the decorator leaves on a route. */
export interface LeanMark {
  readonly property: string | symbol;
}

/**
 * Calls a busy JSON route's handler without Nest's pipeline, which spends several promises on each
 * guard and parameter. Access, validation, the deadline and errors work as on any route. One with
 * guards, interceptors, pipes, filters or headers of its own is refused at start-up, and under a
 * shop's global ones it goes through Nest as usual.
 *
 * @example
 * @Post(':id/likes')
 * @ForUsers()
 * @LeanRoute()
 * like(@IdParam() id: number, @CurrentUser() userId: number) { … }
 */
export function LeanRoute(): MethodDecorator {
  return (prototype, property, descriptor) => {
    const lean: LeanMark = { property };
    const mark = applyDecorators(SetMetadata(LEAN_ROUTE, lean), AddRouteConfig({ lean }));
    mark(prototype, property, descriptor);
  };
}
