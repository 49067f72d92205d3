import { RequestMethod } from '@nestjs/common';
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
import type { DecoratedMethod } from '../../decorating/index.js';
import { accessOf } from '../access.js';
import type { LeanMark } from './lean-route.decorator.js';
import type { ShortcutMark } from './shortcut.decorator.js';

const AROUND_THE_HANDLER = {
  [GUARDS_METADATA]: 'has a guard',
  [INTERCEPTORS_METADATA]: 'has an interceptor',
  [HEADERS_METADATA]: 'has a @Header()',
  [HOST_METADATA]: 'is bound to a host',
  [REDIRECT_METADATA]: 'has a @Redirect()',
  [RENDER_METADATA]: 'has a @Render()',
  [SSE_METADATA]: 'is an @Sse()',
};

export function assertFitForShortcut(
  route: DecoratedMethod<ShortcutMark>,
  controllers: readonly object[],
): void {
  const { handler, instance, metadata } = route;
  const { decorator, onlyFor } = metadata;
  refuseIfAny(decorator, route, [
    onlyFor !== undefined &&
      Reflect.getMetadata(METHOD_METADATA, handler) !== onlyFor &&
      `is not a ${RequestMethod[onlyFor]}`,
    accessOf(handler, instance.constructor) !== 'public' && 'is not @Public()',
    ...carriedBy(route, AROUND_THE_HANDLER),
    sharedAmong(controllers, route),
  ]);
}

export function assertFitToBeLean(
  route: DecoratedMethod<LeanMark>,
  controllers: readonly object[],
): void {
  const others = { [PIPES_METADATA]: 'has a pipe', [EXCEPTION_FILTERS_METADATA]: 'has a filter' };
  refuseIfAny('LeanRoute', route, [
    ...carriedBy(route, { ...AROUND_THE_HANDLER, ...others }),
    sharedAmong(controllers, route),
  ]);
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

/** Fastify knows a route only by its mark, which controllers that inherit the handler share. */
function sharedAmong(controllers: readonly object[], { handler }: DecoratedMethod<unknown>) {
  const owners = controllers.filter(
    (prototype) => Reflect.get(prototype, handler.name) === handler,
  );
  return owners.length > 1 && 'is inherited by another controller';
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
