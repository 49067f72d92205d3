import {
  applyDecorators,
  createParamDecorator,
  type ExecutionContext,
  SetMetadata,
} from '@nestjs/common';
import { ApiBearerAuth } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';

/** Who may call a route: `public`, `user`, `admin`, or another level that the access guard knows. */
export type Access = string;

/** A request after the access guard has run. `userId` is set on routes for users. */
export interface SignedInRequest extends FastifyRequest {
  userId?: number;
}

export type AccessMarker = ClassDecorator & MethodDecorator;

export const ACCESS = Symbol('Access');
const ACCESS_GUARD = Symbol('Access guard');

/** Opens a route, or a controller's routes, to anyone. With no marker, only admins get in. */
export function Public(): AccessMarker {
  return SetMetadata(ACCESS, 'public');
}

/** Opens a route to signed-in users. `@CurrentUser()` then returns the user's id. */
export function ForUsers(): AccessMarker {
  return RequireAccess('user', 'session');
}

/** Makes a marker for routes that need a bearer token. `scheme` names that token in OpenAPI. */
export function RequireAccess(access: Access, scheme: string): AccessMarker {
  return applyDecorators(SetMetadata(ACCESS, access), ApiBearerAuth(scheme));
}

/** A method's marker wins over its controller's. */
export function accessOf(handler: object, controller: object): Access {
  const access: unknown =
    Reflect.getMetadata(ACCESS, handler) ?? Reflect.getMetadata(ACCESS, controller);
  return (access ?? 'admin') as Access;
}

/**
 * Identifies the global guard that enforces the access markers. Fast paths skip it on a public
 * route, so it must do nothing there.
 */
export function EnforcesAccess(): ClassDecorator {
  return SetMetadata(ACCESS_GUARD, true);
}

export function isAccessGuard(guard: object): boolean {
  return Reflect.hasMetadata(ACCESS_GUARD, guard.constructor);
}

/**
 * The id of the signed-in user.
 *
 * @example
 * @Get('me/articles')
 * @ForUsers()
 * list(@CurrentUser() userId: number) { … }
 */
export const CurrentUser = createParamDecorator(
  (_: undefined, context: ExecutionContext): number => {
    const { userId } = context.switchToHttp().getRequest<SignedInRequest>();
    if (userId === undefined) throw new Error('@CurrentUser() needs @ForUsers() on its route.');
    return userId;
  },
);
