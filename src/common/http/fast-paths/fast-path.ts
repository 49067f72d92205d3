import { applyDecorators, SetMetadata } from '@nestjs/common';
import type { ModuleRef } from '@nestjs/core';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { AddRouteConfig } from '../route-config.js';
import type { Parameter, Route } from './route.js';

/** Answers a route's requests before Nest's pipeline, which costs more than the commonest do. */
export interface FastPath {
  /** Either answers just as Nest would and returns true, or touches nothing and returns false. */
  tryAnswer(request: FastifyRequest, reply: FastifyReply): boolean;
}

/** Something that keeps a fast path closed, in words that follow "because of". False if absent. */
export type Obstacle = string | false;

/** What a fast path honours, beside what all of them do. Anything else keeps it closed. */
export interface AllowList {
  /** Whether it runs the access guard and the method. If not, the route must be public. */
  readonly callsMethod: boolean;
  /** Keys of metadata on the method or its controller. */
  readonly metadata: readonly string[];
  /** It is never asked about a parameter that has a pipe. */
  readonly allowsParameter: (parameter: Parameter) => boolean;
  readonly otherObstacles?: (route: Route) => Obstacle[];
}

export interface FastPathKind {
  /** Without the `@`. */
  readonly decorator: string;
  readonly allowList: AllowList;
  /** Called once in each app, and only for a route that the allow-list covers. */
  readonly open: (route: Route, providers: ModuleRef) => FastPath;
}

/** What a decorator leaves on a route. */
export interface DeclaredFastPath extends FastPathKind {
  readonly property: string | symbol;
  /** The method as its class declares it, before any decorator has wrapped it. */
  readonly declaredMethod: unknown;
}

export const FAST_PATHS = Symbol('Fast paths');

export function AddFastPath(kind: FastPathKind): MethodDecorator {
  return (prototype, property, descriptor) => {
    // Decorators change only the descriptor until the last of them has run.
    const declaredMethod: unknown = Reflect.get(prototype, property);
    const earlier = Reflect.getMetadata(FAST_PATHS, descriptor.value as object) as
      DeclaredFastPath[] | undefined;
    const fastPaths = [...(earlier ?? []), { ...kind, property, declaredMethod }];
    const mark = applyDecorators(SetMetadata(FAST_PATHS, fastPaths), AddRouteConfig({ fastPaths }));
    mark(prototype, property, descriptor);
  };
}
