import { FASTIFY_ROUTE_SCHEMA_METADATA } from '@nestjs/platform-fastify/constants.js';
import { AddFastPath } from './fast-path.js';
import { canRead } from './lean-arguments.js';
import { LeanHandler } from './lean-handler.js';
import { leavesReplyToNest } from './route.js';

/**
 * Calls a busy route's handler without Nest's pipeline, which spends several promises on each guard
 * and parameter. Access, validation, the deadline, results and errors work as on any route. If the
 * route or the app has more, such as a guard, a pipe or a filter, Nest serves it as usual, and one
 * line in the log at start-up says so.
 *
 * @example
 * @Post(':id/likes')
 * @ForUsers()
 * @LeanRoute()
 * like(@IdParam() id: number, @CurrentUser() userId: number) { … }
 */
export function LeanRoute(): MethodDecorator {
  return AddFastPath({
    decorator: 'LeanRoute',
    allowList: {
      callsMethod: true,
      metadata: [FASTIFY_ROUTE_SCHEMA_METADATA],
      allowsParameter: canRead,
      otherObstacles: (route) => [!leavesReplyToNest(route) && '@Res() without passthrough'],
    },
    create: (route, providers) => new LeanHandler(route, providers),
  });
}
