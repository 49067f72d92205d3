import { applyDecorators, UseGuards } from '@nestjs/common';
import type { CallerKey } from './caller-id.js';
import type { RateLimitRule } from './define-rate-limit.js';
import { type CountBy, rateLimitGuard } from './rate-limit.guard.js';

export interface RateLimitScope<Request> {
  /**
   * Whom to count. `user` is `request.userId` or `request.user.id`, as the guards left it, or
   * else the address. A function gets the request before it is validated. If it throws or finds no
   * key, it is asked again after all guards, and must find one then. Default: `address`.
   */
  readonly by?: 'address' | 'user' | ((request: Request) => CallerKey);
}

const RATE_LIMITED = Symbol('RateLimit');

/**
 * Limits a route or a GraphQL query or mutation, or all those of a class, across all instances.
 * It can be given more than once. Anywhere else it is refused at start-up.
 *
 * @example
 * @Post()
 * @RateLimit(comments, { by: 'user' })
 * create(…) { … }
 */
export function RateLimit<Request = unknown>(
  rule: RateLimitRule,
  { by = 'address' }: RateLimitScope<Request> = {},
): MethodDecorator & ClassDecorator {
  const addRule = (owner: object, _property?: string | symbol, method?: PropertyDescriptor) => {
    const target = (method?.value ?? owner) as object;
    Reflect.defineMetadata(RATE_LIMITED, [...rulesOn(target), rule], target);
  };
  // What kind of request the app's adapter makes is known only to the caller.
  const guard = rateLimitGuard(rule, by as CountBy);
  return applyDecorators(addRule, UseGuards(guard));
}

/** The rules that `@RateLimit` has put on a class or a method. */
export function rulesOn(target: object): readonly RateLimitRule[] {
  return (Reflect.getMetadata(RATE_LIMITED, target) ?? []) as RateLimitRule[];
}
