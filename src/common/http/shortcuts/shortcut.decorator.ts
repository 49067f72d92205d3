import type { Type } from '@nestjs/common';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import { AddFastPath, type Shortcut } from './fast-path.js';

export type { Shortcut };

const PARAMETERS: unknown[] = [RouteParamtypes.BODY, RouteParamtypes.QUERY, RouteParamtypes.PARAM];

/**
 * Offers each request of a public route to a provider first. The provider applies the schemas of
 * `@Body`, `@Query` and `@Param` itself. No deadline runs, so it must not wait for a server. If the
 * route has anything more, such as a guard or a pipe, the provider is never asked.
 *
 * @example
 * @Post(':id/likes')
 * @Public()
 * @WithShortcut(LikeShortcut)
 * like(@IdParam() id: number) { … }
 */
export function WithShortcut(provider: Type<Shortcut>): MethodDecorator {
  return AddFastPath({
    decorator: 'WithShortcut',
    allowList: {
      callsMethod: false,
      metadata: [],
      allowsParameter: ({ kind }) => PARAMETERS.includes(kind),
    },
    open: (_route, providers) => providers.get(provider, { strict: false }),
  });
}
