import { Injectable, Logger, type OnApplicationBootstrap } from '@nestjs/common';
import { ApplicationConfig, DiscoveryService, ModuleRef } from '@nestjs/core';
import type { RouteHandlerMethod } from 'fastify';
import { DecoratedMethods } from '../../decorating/index.js';
import type { Callers } from '../../resilience/index.js';
import { isAccessGuard } from '../access.js';
import { Deadline } from '../deadline.js';
import { ProblemFilter } from '../problem.filter.js';
import { ValidationPipe } from '../validation.pipe.js';
import { type LeanHandler, leanHandler } from './lean-handler.js';
import { LEAN_ROUTE, type LeanMark } from './lean-route.decorator.js';
import { assertFitForShortcut, assertFitToBeLean } from './route-checks.js';
import { SHORTCUT, type Shortcut, type ShortcutMark } from './shortcut.decorator.js';

/** Opens each route's way round Nest's pipeline, once it has made sure that this skips nothing. */
@Injectable()
export class Shortcuts implements OnApplicationBootstrap {
  private readonly open = new Map<ShortcutMark, Shortcut>();
  private readonly lean = new Map<LeanMark, LeanHandler>();

  constructor(
    private readonly methods: DecoratedMethods,
    private readonly providers: ModuleRef,
    private readonly app: ApplicationConfig,
    private readonly discovery: DiscoveryService,
  ) {}

  onApplicationBootstrap(): void {
    const routes = this.marked<ShortcutMark>(SHORTCUT);
    const leanRoutes = this.marked<LeanMark>(LEAN_ROUTE);
    const controllers = this.discovery
      .getControllers()
      .map(({ metatype }) => metatype?.prototype as object);
    for (const route of routes) assertFitForShortcut(route, controllers);
    for (const route of leanRoutes) assertFitToBeLean(route, controllers);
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

  inPlaceOf(handler: RouteHandlerMethod, mark: LeanMark, callers?: Callers): RouteHandlerMethod {
    const { lean } = this;
    return function (request, reply) {
      const answer = lean.get(mark);
      if (!answer) return handler.call(this, request, reply);
      const deadline = new Deadline(reply, callers);
      // It sends its own reply, so Fastify need not wait for it.
      return void deadline.cover(() => answer(request, reply, deadline));
    };
  }

  /** A controller that is made for each request needs the pipeline. */
  private marked<Mark>(key: symbol) {
    return this.methods.findInAnyScope<Mark>(key).filter(({ isOnSingleton }) => isOnSingleton);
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
