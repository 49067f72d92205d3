import { applyDecorators, SetMetadata } from '@nestjs/common';
import type { ModuleRef } from '@nestjs/core';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { AddRouteConfig } from '../route-config.js';
import type { Parameter, Route } from './route.js';

/**
 * Answers a route's requests without Nest's pipeline, which is slower than a simple handler itself.
 */
export interface FastPath {
  /** Either answers just as Nest would and returns true, or touches nothing and returns false. */
  tryAnswer(request: FastifyRequest, reply: FastifyReply): boolean;
}

/**
 * A reason to disable a fast path, worded to follow "because of" in the log. `false` means none.
 */
export type Obstacle = string | false;

/** What one kind of fast path supports, beyond what all kinds do. Anything else disables it. */
export interface AllowList {
  /** Whether every request runs the access guard and the method. If not, it must be public. */
  readonly callsMethod: boolean;
  /** Keys of metadata on the method or its controller. */
  readonly metadata: readonly string[];
  /** Not called for a parameter that has a pipe, since a pipe always disables a fast path. */
  readonly allowsParameter: (parameter: Parameter) => boolean;
  readonly otherObstacles?: (route: Route) => Obstacle[];
}

export interface FastPathKind {
  /** The decorator's name, without the `@`. */
  readonly decorator: string;
  /** The features of a route that this kind supports. */
  readonly allowList: AllowList;
  /** Called at start-up for each decorated route that has no obstacle. */
  readonly create: (route: Route, providers: ModuleRef) => FastPath;
}

/** The metadata that `@ReadyMade` or `@LeanRoute` puts on a route. */
export interface DeclaredFastPath extends FastPathKind {
  readonly property: string | symbol;
  /** The method as its class declares it, before any decorator has wrapped it. */
  readonly declaredMethod: unknown;
}

export const FAST_PATHS = Symbol('Fast paths');

export function AddFastPath(kind: FastPathKind): MethodDecorator {
  return (prototype, property, descriptor) => {
    // The prototype still has the original method: it is replaced only after all decorators have
    // run.
    const declaredMethod: unknown = Reflect.get(prototype, property);
    const earlier = Reflect.getMetadata(FAST_PATHS, descriptor.value as object) as
      DeclaredFastPath[] | undefined;
    const fastPaths = [...(earlier ?? []), { ...kind, property, declaredMethod }];
    const decorate = applyDecorators(
      SetMetadata(FAST_PATHS, fastPaths),
      AddRouteConfig({ fastPaths }),
    );
    decorate(prototype, property, descriptor);
  };
}
