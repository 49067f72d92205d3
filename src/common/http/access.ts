import {
  applyDecorators,
  createParamDecorator,
  type ExecutionContext,
  SetMetadata,
} from '@nestjs/common';
import { ApiBearerAuth } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';

/** Who may call a route. `orders` is an admin route that `ORDERS_TOKEN` opens too. */
export type Access = 'public' | 'user' | 'admin' | 'orders';

/** What the access guard leaves on a request. */
export interface SignedInRequest extends FastifyRequest {
  userId?: number;
}

type AccessMarker = ClassDecorator & MethodDecorator;

export const ACCESS = Symbol('Access');
const ACCESS_GUARD = Symbol('Access guard');

/** Opens a route, or a controller's routes, to anyone. With no marker, only admins get in. */
export function Public(): AccessMarker {
  return SetMetadata(ACCESS, 'public');
}

/** Opens a route to signed-in users. `@CurrentUser()` then says which. */
export function ForUsers(): AccessMarker {
  return applyDecorators(SetMetadata(ACCESS, 'user'), ApiBearerAuth('session'));
}

/** Opens a route to `ADMIN_TOKEN`, and with `orOrdersToken` to `ORDERS_TOKEN` as well. */
export function ForAdmins({ orOrdersToken = false } = {}): AccessMarker {
  return applyDecorators(
    SetMetadata(ACCESS, orOrdersToken ? 'orders' : 'admin'),
    ApiBearerAuth('admin'),
  );
}

/** A method's marker wins over its controller's. */
export function accessOf(handler: object, controller: object): Access {
  const marked: unknown =
    Reflect.getMetadata(ACCESS, handler) ?? Reflect.getMetadata(ACCESS, controller);
  return (marked ?? 'admin') as Access;
}

/** Marks the global guard that enforces these markers, and does nothing else on a public route. */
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
