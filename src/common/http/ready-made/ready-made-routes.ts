import { Injectable, Logger, type OnApplicationBootstrap, RequestMethod } from '@nestjs/common';
import {
  GUARDS_METADATA,
  HEADERS_METADATA,
  INTERCEPTORS_METADATA,
  METHOD_METADATA,
} from '@nestjs/common/constants.js';
import { ApplicationConfig } from '@nestjs/core';
import type { RouteHandlerMethod } from 'fastify';
import { Caches } from '../../cache/index.js';
import { type DecoratedMethod, DecoratedMethods } from '../../decorating/index.js';
import { accessOf, isAccessGuard } from '../access.js';
import { etagOf, tagReply } from '../etag.js';
import { READY_MADE, type ReadyMadeRoute } from './ready-made.decorator.js';

interface Answer {
  readonly json: string;
  readonly etag: string;
}

/** Serves `@ReadyMade` routes, once it has made sure that doing so skips nothing. */
@Injectable()
export class ReadyMadeRoutes implements OnApplicationBootstrap {
  private readonly checked = new Set<ReadyMadeRoute>();

  constructor(
    private readonly caches: Caches,
    private readonly methods: DecoratedMethods,
    private readonly app: ApplicationConfig,
  ) {}

  onApplicationBootstrap(): void {
    const routes = this.methods.find<ReadyMadeRoute>(READY_MADE);
    routes.forEach(assertNothingSkipped);
    if (this.hasGlobalEnhancers()) {
      new Logger('ReadyMade').warn('Off, since it would skip a global guard or interceptor.');
    } else {
      for (const { metadata } of routes) this.checked.add(metadata);
    }
  }

  inFrontOf(handler: RouteHandlerMethod, route: ReadyMadeRoute): RouteHandlerMethod {
    const { caches, checked } = this;
    // By the frozen value, so an answer goes when its entry does and needs no eviction of its own.
    const answers = new WeakMap<object, Answer | null>();

    function answerFor(key: string | undefined): Answer | null {
      const value = key === undefined ? undefined : caches.peek(route.cache, key);
      if (!value) return null;
      let answer = answers.get(value);
      if (answer === undefined) {
        const json = JSON.stringify(route.body(value)) as string | undefined;
        answers.set(value, (answer = json === undefined ? null : { json, etag: etagOf(json) }));
      }
      return answer;
    }

    return function (request, reply) {
      const isPlain = checked.has(route) && !request.url.includes('?');
      const answer = isPlain && answerFor((request.params as Record<string, string>)[route.param]);
      if (!answer) return handler.call(this, request, reply);
      if (tagReply(request, reply, answer.etag) === 'unchanged') void reply.send();
      else void reply.header('content-type', 'application/json; charset=utf-8').send(answer.json);
      return undefined;
    };
  }

  private hasGlobalEnhancers(): boolean {
    const { app } = this;
    const guards = app.getGlobalGuards().filter((guard) => !isAccessGuard(guard));
    const scoped = [app.getGlobalRequestGuards(), app.getGlobalRequestInterceptors()];
    return [guards, app.getGlobalInterceptors(), ...scoped].flat().length > 0;
  }
}

function assertNothingSkipped({ name, handler, instance }: DecoratedMethod<ReadyMadeRoute>): void {
  const controller = instance.constructor;
  const has = (key: string) =>
    [handler, controller].some(
      (target) => (Reflect.getMetadata(key, target) as unknown[] | undefined)?.length,
    );
  const faults = [
    Reflect.getMetadata(METHOD_METADATA, handler) !== RequestMethod.GET && 'is not a @Get()',
    accessOf(handler, controller) !== 'public' && 'is not @Public()',
    has(GUARDS_METADATA) && 'has a guard',
    has(INTERCEPTORS_METADATA) && 'has an interceptor',
    has(HEADERS_METADATA) && 'has a @Header()',
  ].filter(Boolean);
  if (faults.length === 0) return;
  throw new TypeError(
    `Remove @ReadyMade from ${name}: it ${faults.join(' and ')}, which would be ignored.`,
  );
}
