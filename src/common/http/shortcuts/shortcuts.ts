import { Injectable, Logger, type OnApplicationBootstrap, RequestMethod } from '@nestjs/common';
import {
  GUARDS_METADATA,
  HEADERS_METADATA,
  INTERCEPTORS_METADATA,
  METHOD_METADATA,
} from '@nestjs/common/constants.js';
import { ApplicationConfig, ModuleRef } from '@nestjs/core';
import type { RouteHandlerMethod } from 'fastify';
import { type DecoratedMethod, DecoratedMethods } from '../../decorating/index.js';
import { accessOf, isAccessGuard } from '../access.js';
import { SHORTCUT, type Shortcut, type ShortcutMark } from './shortcut.decorator.js';

/** Opens each route's shortcut, once it has made sure that taking it skips nothing. */
@Injectable()
export class Shortcuts implements OnApplicationBootstrap {
  private readonly open = new Map<ShortcutMark, Shortcut>();

  constructor(
    private readonly methods: DecoratedMethods,
    private readonly providers: ModuleRef,
    private readonly app: ApplicationConfig,
  ) {}

  onApplicationBootstrap(): void {
    const routes = this.methods.find<ShortcutMark>(SHORTCUT);
    routes.forEach(assertNothingSkipped);
    if (this.hasGlobalEnhancers()) {
      new Logger('Shortcuts').warn('Off, since they would skip a global guard or interceptor.');
    } else {
      for (const { metadata } of routes) this.open.set(metadata, metadata.create(this.providers));
    }
  }

  inFrontOf(handler: RouteHandlerMethod, mark: ShortcutMark): RouteHandlerMethod {
    const { open } = this;
    return function (request, reply) {
      if (open.get(mark)?.tryAnswer(request, reply)) return undefined;
      return handler.call(this, request, reply);
    };
  }

  private hasGlobalEnhancers(): boolean {
    const { app } = this;
    const guards = app.getGlobalGuards().filter((guard) => !isAccessGuard(guard));
    const scoped = [app.getGlobalRequestGuards(), app.getGlobalRequestInterceptors()];
    return [guards, app.getGlobalInterceptors(), ...scoped].flat().length > 0;
  }
}

function assertNothingSkipped(route: DecoratedMethod<ShortcutMark>): void {
  const { name, handler, instance, metadata } = route;
  const { decorator, onlyFor } = metadata;
  const controller = instance.constructor;
  const has = (key: string) =>
    [handler, controller].some(
      (target) => (Reflect.getMetadata(key, target) as unknown[] | undefined)?.length,
    );
  const faults = [
    onlyFor !== undefined &&
      Reflect.getMetadata(METHOD_METADATA, handler) !== onlyFor &&
      `is not a ${RequestMethod[onlyFor]}`,
    accessOf(handler, controller) !== 'public' && 'is not @Public()',
    has(GUARDS_METADATA) && 'has a guard',
    has(INTERCEPTORS_METADATA) && 'has an interceptor',
    has(HEADERS_METADATA) && 'has a @Header()',
  ].filter(Boolean);
  if (faults.length === 0) return;
  throw new TypeError(
    `Remove @${decorator} from ${name}: it ${faults.join(' and ')}, which would be ignored.`,
  );
}
