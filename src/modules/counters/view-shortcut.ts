import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { ApplicationConfig, HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, preHandlerHookHandler } from 'fastify';
import { Caches } from '../../common/cache/index.js';
import { AddRouteConfig, HttpAdapter, isAccessGuard } from '../../common/http/index.js';
import { isVisible, productCache } from '../products/index.js';
import { viewSchema } from './view.schemas.js';
import { ViewsService } from './views.service.js';

/** Marks the route that {@link ViewShortcut} stands before. Its own guards would be skipped. */
export function WithViewShortcut(): MethodDecorator {
  return AddRouteConfig({ viewShortcut: true });
}

/**
 * Counts a valid view of a product that is in L1 before Nest's pipeline runs, since that costs
 * several times what the counting does. Every other request goes on to the controller.
 */
@Injectable()
export class ViewShortcut implements OnApplicationBootstrap {
  private skipsNothing = false;

  constructor(
    { httpAdapter }: HttpAdapterHost,
    private readonly app: ApplicationConfig,
    private readonly caches: Caches,
    private readonly views: ViewsService,
  ) {
    if (!(httpAdapter instanceof HttpAdapter)) return;
    httpAdapter.getInstance<FastifyInstance>().addHook('onRoute', (route) => {
      if (!route.config || !('viewShortcut' in route.config)) return;
      route.preHandler = [route.preHandler ?? [], this.countIfKnown].flat();
    });
  }

  onApplicationBootstrap(): void {
    const { app } = this;
    const enhancers = [
      app.getGlobalGuards().filter((guard) => !isAccessGuard(guard)),
      app.getGlobalRequestGuards(),
      app.getGlobalInterceptors(),
      app.getGlobalRequestInterceptors(),
    ];
    this.skipsNothing = enhancers.flat().length === 0;
  }

  private readonly countIfKnown: preHandlerHookHandler = ({ params, body }, reply, next) => {
    if (!this.skipsNothing) return next();
    const view = body === undefined ? undefined : viewSchema.safeParse(body);
    // An id that is not written as the cache has it simply misses.
    const { id } = params as { id: string };
    const product = this.caches.peek(productCache, id as unknown as number);
    if (view?.error || !isVisible(product)) return next();
    this.views.count(product, view?.data?.visitorId).then(() => void reply.code(204).send(), next);
  };
}
