import { Injectable, Logger, type OnApplicationBootstrap, RequestMethod } from '@nestjs/common';
import {
  EXCEPTION_FILTERS_METADATA,
  GUARDS_METADATA,
  HEADERS_METADATA,
  HOST_METADATA,
  INTERCEPTORS_METADATA,
  METHOD_METADATA,
  PIPES_METADATA,
  REDIRECT_METADATA,
  RENDER_METADATA,
  SSE_METADATA,
} from '@nestjs/common/constants.js';
import { ApplicationConfig, DiscoveryService, ModuleRef } from '@nestjs/core';
import type { RouteHandlerMethod } from 'fastify';
import { type DecoratedMethod, DecoratedMethods } from '../../decorating/index.js';
import { accessOf, isAccessGuard } from '../access.js';
import { ProblemFilter } from '../problem.filter.js';
import { ValidationPipe } from '../validation.pipe.js';
import { leanHandler } from './lean-handler.js';
import { LEAN_ROUTE, type LeanMark } from './lean-route.decorator.js';
import { SHORTCUT, type Shortcut, type ShortcutMark } from './shortcut.decorator.js';

/** Opens each route's way round Nest's pipeline, once it has made sure that this skips nothing. */
@Injectable()
export class Shortcuts implements OnApplicationBootstrap {
  private readonly open = new Map<ShortcutMark, Shortcut>();
  private readonly lean = new Map<LeanMark, RouteHandlerMethod>();

  constructor(
    private readonly methods: DecoratedMethods,
    private readonly providers: ModuleRef,
    private readonly app: ApplicationConfig,
    private readonly discovery: DiscoveryService,
  ) {}

  onApplicationBootstrap(): void {
    const routes = this.methods.find<ShortcutMark>(SHORTCUT);
    const leanRoutes = this.methods.find<LeanMark>(LEAN_ROUTE);
    routes.forEach(assertFitForShortcut);
    leanRoutes.forEach(assertFitToBeLean);
    for (const route of routes) this.assertNotShared(route.metadata.decorator, route);
    for (const route of leanRoutes) this.assertNotShared('LeanRoute', route);
    if (this.hasOwnGuardsOrInterceptors()) {
      new Logger('Shortcuts').warn('Off, since they would skip a global guard or interceptor.');
      return;
    }
    for (const { metadata } of routes) this.open.set(metadata, metadata.create(this.providers));
    const [accessGuard] = this.app.getGlobalGuards();
    if (!accessGuard || this.hasOwnPipesOrFilters()) return;
    for (const route of leanRoutes) this.lean.set(route.metadata, leanHandler(route, accessGuard));
  }

  inFrontOf(handler: RouteHandlerMethod, mark: ShortcutMark): RouteHandlerMethod {
    const { open } = this;
    return function (request, reply) {
      if (open.get(mark)?.tryAnswer(request, reply)) return undefined;
      return handler.call(this, request, reply);
    };
  }

  inPlaceOf(handler: RouteHandlerMethod, mark: LeanMark): RouteHandlerMethod {
    const { lean } = this;
    return function (request, reply) {
      return (lean.get(mark) ?? handler).call(this, request, reply);
    };
  }

  /** Fastify knows a route only by its mark, which controllers that inherit the handler share. */
  private assertNotShared(decorator: string, route: DecoratedMethod<unknown>): void {
    const { handler } = route;
    const owners = this.discovery
      .getControllers()
      .filter(
        ({ metatype }) => Reflect.get(metatype?.prototype as object, handler.name) === handler,
      );
    refuseIfAny(decorator, route, [owners.length > 1 && 'is inherited by another controller']);
  }

  private hasOwnGuardsOrInterceptors(): boolean {
    const { app } = this;
    const guards = app.getGlobalGuards().filter((guard) => !isAccessGuard(guard));
    const scoped = [app.getGlobalRequestGuards(), app.getGlobalRequestInterceptors()];
    return [guards, app.getGlobalInterceptors(), ...scoped].flat().length > 0;
  }

  private hasOwnPipesOrFilters(): boolean {
    const { app } = this;
    const pipes = app.getGlobalPipes().filter((pipe) => !(pipe instanceof ValidationPipe));
    const filters = app.getGlobalFilters().filter((filter) => !(filter instanceof ProblemFilter));
    const scoped = [app.getGlobalRequestPipes(), app.getGlobalRequestFilters()];
    return [pipes, filters, ...scoped].flat().length > 0;
  }
}

const AROUND_THE_HANDLER = {
  [GUARDS_METADATA]: 'has a guard',
  [INTERCEPTORS_METADATA]: 'has an interceptor',
  [HEADERS_METADATA]: 'has a @Header()',
  [HOST_METADATA]: 'is bound to a host',
  [REDIRECT_METADATA]: 'has a @Redirect()',
  [RENDER_METADATA]: 'has a @Render()',
  [SSE_METADATA]: 'is an @Sse()',
};

function assertFitForShortcut(route: DecoratedMethod<ShortcutMark>): void {
  const { handler, instance, metadata } = route;
  const { decorator, onlyFor } = metadata;
  refuseIfAny(decorator, route, [
    onlyFor !== undefined &&
      Reflect.getMetadata(METHOD_METADATA, handler) !== onlyFor &&
      `is not a ${RequestMethod[onlyFor]}`,
    accessOf(handler, instance.constructor) !== 'public' && 'is not @Public()',
    ...carriedBy(route, AROUND_THE_HANDLER),
  ]);
}

function assertFitToBeLean(route: DecoratedMethod<LeanMark>): void {
  const others = { [PIPES_METADATA]: 'has a pipe', [EXCEPTION_FILTERS_METADATA]: 'has a filter' };
  refuseIfAny('LeanRoute', route, carriedBy(route, { ...AROUND_THE_HANDLER, ...others }));
}

/** The descriptions of those kinds of metadata that the route or its controller has. */
function carriedBy(
  { handler, instance }: DecoratedMethod<unknown>,
  kinds: Record<string, string>,
): string[] {
  const has = (key: string) =>
    [handler, instance.constructor].some(
      (target) => [Reflect.getMetadata(key, target) ?? []].flat().length > 0,
    );
  return Object.entries(kinds).flatMap(([key, description]) => (has(key) ? description : []));
}

function refuseIfAny(
  decorator: string,
  { name }: DecoratedMethod<unknown>,
  faults: (string | false)[],
): void {
  const found = faults.filter(Boolean).join(' and ');
  if (found)
    throw new TypeError(`Remove @${decorator} from ${name}: it ${found}, which would be ignored.`);
}
