import { Injectable, Logger } from '@nestjs/common';
import { ApplicationConfig, HttpAdapterHost, ModuleRef } from '@nestjs/core';
import type { FastifyInstance, FastifyRequest, RouteOptions } from 'fastify';
import { type DecoratedMethod, DecoratedMethods } from '../../decorating/index.js';
import { FAST_PATHS, type DeclaredFastPath, type FastPath } from './fast-path.js';
import { obstaclesTo } from './obstacles.js';
import {
  adviceOnInterceptors,
  isPassive,
  type PassiveInterceptor,
} from './passive-interceptors.js';
import { pathParametersOf, type Route } from './route.js';

/** One fast path in this app. */
interface Candidate {
  /** Has several entries if several controllers inherit the method. */
  readonly methods: DecoratedMethod<unknown>[];
  readonly registrations: RouteOptions[];
  /** Set once the fast path is on. */
  fastPath?: FastPath;
}

/** Enables each fast path that supports all of its route's features. Nest serves the rest. */
@Injectable()
export class FastPaths {
  private found: Map<DeclaredFastPath, Candidate> | undefined;
  private declaredPassive: readonly PassiveInterceptor[] = [];

  constructor(
    private readonly methods: DecoratedMethods,
    private readonly providers: ModuleRef,
    private readonly app: ApplicationConfig,
    private readonly http: HttpAdapterHost,
  ) {}

  /** These global interceptors will leave the fast paths on. Call it before `enable`. */
  declarePassive(interceptors: readonly PassiveInterceptor[]): void {
    this.declaredPassive = interceptors;
  }

  /**
   * Puts the route's fast paths in front of its handler. They stay off until `enable` is called.
   */
  attach(route: RouteOptions, paths: readonly DeclaredFastPath[]): void {
    const names = pathParametersOf(route.url);
    // The last one attached is tried first. `@LeanRoute` answers every request, so attach it first.
    const rank = ({ allowList }: DeclaredFastPath) => (allowList.callsMethod ? 0 : 1);
    for (const path of paths.toSorted((a, b) => rank(a) - rank(b))) {
      const candidate = this.candidates.get(path);
      if (!candidate) continue;
      candidate.registrations.push(route);
      const { handler } = route;
      route.handler = function (request, reply) {
        // Nest answers an empty path parameter with 404.
        if (hasAll(names, request) && candidate.fastPath?.tryAnswer(request, reply)) return;
        return handler.call(this, request, reply);
      };
    }
  }

  /** Call when Fastify is ready, since hooks can be added until then. */
  enable(fastify: FastifyInstance): void {
    const interceptors = this.app.getGlobalInterceptors();
    const passiveInterceptors = interceptors.filter((one) => isPassive(one, this.declaredPassive));
    const routesByObstacle = new Map<string, Set<string>>();
    for (const [path, candidate] of this.candidates) {
      const { methods, registrations } = candidate;
      const { property } = path;
      const route = { ...methods[0]!, property, fastify, registrations, passiveInterceptors };
      const obstacles = this.obstaclesTo(path, route, candidate);
      if (obstacles.length === 0) candidate.fastPath = path.create(route, this.providers);
      for (const obstacle of obstacles) {
        const routes = routesByObstacle.get(obstacle) ?? new Set();
        routesByObstacle.set(obstacle, routes.add(`@${path.decorator} on ${route.name}`));
      }
    }
    if (routesByObstacle.size === 0) return;
    const advice = adviceOnInterceptors(interceptors, this.declaredPassive);
    new Logger('FastPaths').warn([describeObstacles(routesByObstacle), ...advice].join(' '));
  }

  private obstaclesTo(path: DeclaredFastPath, route: Route, { methods, registrations }: Candidate) {
    if (registrations.length === 0) return ['a missing route, or a @RouteConfig() above it'];
    // Routes are told apart by their config, and controllers that inherit a method share its
    // config.
    if (methods.length > 1) return ['a second controller with the same method'];
    if (this.http.httpAdapter.getOnRouteTriggered()) return ['setOnRouteTriggered()'];
    return obstaclesTo(path, route, this.app);
  }

  /**
   * Looked up while Nest registers its routes, so that a fast path calls the same function as Nest
   * does, even if a library replaces the method later.
   */
  private get candidates(): Map<DeclaredFastPath, Candidate> {
    if (this.found) return this.found;
    const found = new Map<DeclaredFastPath, Candidate>();
    for (const method of this.methods.findInAnyScope<DeclaredFastPath[]>(FAST_PATHS)) {
      for (const path of method.metadata) {
        // Nest calls the instance's method, which need not be the prototype's.
        const handler = Reflect.get(method.instance, path.property) as Route['handler'];
        const candidate = found.get(path) ?? { methods: [], registrations: [] };
        candidate.methods.push({ ...method, handler, invoke: handler.bind(method.instance) });
        found.set(path, candidate);
      }
    }
    return (this.found = found);
  }
}

function hasAll(names: readonly string[], { params }: FastifyRequest): boolean {
  for (const name of names) if (!(params as Record<string, string>)[name]) return false;
  return true;
}

function describeObstacles(routesByObstacle: Map<string, Set<string>>): string {
  const reasons = [...routesByObstacle].map(
    ([obstacle, routes]) => `Because of ${obstacle}: ${[...routes].join(', ')}.`,
  );
  return `Some fast paths are off, so Nest's pipeline serves their routes. ${reasons.join(' ')}`;
}
