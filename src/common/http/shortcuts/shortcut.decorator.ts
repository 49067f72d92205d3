import { applyDecorators, type RequestMethod, SetMetadata, type Type } from '@nestjs/common';
import type { ModuleRef } from '@nestjs/core';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { AddRouteConfig } from '../route-config.js';

/** Answers a route's commonest requests before Nest's pipeline, which costs more than they do. */
export interface Shortcut {
  /**
   * Either answers just as the handler would and gives true, or touches nothing and gives false.
   * No pipe has seen the request and no deadline runs, so it must not wait for a server.
   */
  tryAnswer(request: FastifyRequest, reply: FastifyReply): boolean;
}

/** What a decorator leaves on a route. Each app makes its own shortcut from it. */
export interface ShortcutMark {
  /** Without the `@`. */
  readonly decorator: string;
  readonly onlyFor?: RequestMethod;
  readonly create: (providers: ModuleRef) => Shortcut;
}

export const SHORTCUT = Symbol('Shortcut');

export function MarkShortcut(shortcut: ShortcutMark): MethodDecorator {
  return applyDecorators(SetMetadata(SHORTCUT, shortcut), AddRouteConfig({ shortcut }));
}

/**
 * Offers each request of a public route to a provider first. A route with guards, interceptors or
 * headers of its own is refused at start-up, and under global ones the provider is never asked.
 *
 * @example
 * @Post(':id/likes')
 * @Public()
 * @WithShortcut(LikeShortcut)
 * like(@IdParam() id: number) { … }
 */
export function WithShortcut(provider: Type<Shortcut>): MethodDecorator {
  return MarkShortcut({
    decorator: 'WithShortcut',
    create: (providers) => providers.get(provider, { strict: false }),
  });
}
