import { type NestInterceptor, RequestMethod } from '@nestjs/common';
import {
  CUSTOM_ROUTE_ARGS_METADATA,
  HTTP_CODE_METADATA,
  METHOD_METADATA,
  RESPONSE_PASSTHROUGH_METADATA,
  ROUTE_ARGS_METADATA,
} from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import type { CustomParamFactory } from '@nestjs/common/interfaces/index.js';
import type { FastifyInstance, RouteOptions } from 'fastify';
import type { z } from 'zod';
import type { DecoratedMethod } from '../../decorating/index.js';

/** What one of Nest's parameter decorators has recorded. */
export interface Parameter {
  /** `custom` is from `createParamDecorator`. */
  readonly kind: RouteParamtypes | 'custom';
  readonly index: number;
  readonly data?: string;
  readonly schema?: z.ZodType;
  readonly pipes?: readonly unknown[];
  readonly factory?: CustomParamFactory;
}

/** A controller's method, as Nest and Fastify serve it. */
export interface Route extends DecoratedMethod<unknown> {
  readonly property: string | symbol;
  readonly fastify: FastifyInstance;
  /** Fastify's routes for the method: one per path, and the HEAD that Fastify adds to each GET. */
  readonly registrations: readonly RouteOptions[];
  /** The global interceptors that were declared passive, in the order in which Nest runs them. */
  readonly passiveInterceptors: readonly NestInterceptor[];
}

/** In the order in which Nest reads them, which is from the last to the first. */
export function parametersOf({ instance, property }: Route): Parameter[] {
  const recorded = Reflect.getMetadata(ROUTE_ARGS_METADATA, instance.constructor, property) as
    Record<string, Omit<Parameter, 'kind'>> | undefined;
  return Object.entries(recorded ?? {}).map(([key, parameter]) => ({
    ...parameter,
    kind: key.includes(CUSTOM_ROUTE_ARGS_METADATA) ? 'custom' : parseInt(key, 10),
  }));
}

export function httpMethodOf({ handler }: Route): RequestMethod {
  return Reflect.getMetadata(METHOD_METADATA, handler) as RequestMethod;
}

export function statusOf(route: Route): number {
  const given = Reflect.getMetadata(HTTP_CODE_METADATA, route.handler) as number | undefined;
  return given ?? (httpMethodOf(route) === RequestMethod.POST ? 201 : 200);
}

/** The names of the parameters in a path such as `/blogs/:blog/articles/:id`. */
export function pathParametersOf(url: string): string[] {
  return url.split('/').flatMap((segment) => (segment.startsWith(':') ? segment.slice(1) : []));
}

/** Whether each segment is either text or one whole parameter, with a name of its own. */
export function isPlainPath(url: string): boolean {
  const names = pathParametersOf(url);
  const isPlain = (segment: string) => /^(:[a-z_]\w*|[^:*]*)$/i.test(segment);
  return url.split('/').every(isPlain) && new Set(names).size === names.length;
}

/** False if the method takes `@Res()` to send the reply itself. */
export function leavesReplyToNest(route: Route): boolean {
  const { instance, property } = route;
  return (
    parametersOf(route).every(({ kind }) => kind !== RouteParamtypes.RESPONSE) ||
    Reflect.getMetadata(RESPONSE_PASSTHROUGH_METADATA, instance.constructor, property) === true
  );
}
