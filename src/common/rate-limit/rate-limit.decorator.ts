import { applyDecorators, UseGuards } from '@nestjs/common';
import type { CallerKey } from './caller-id.js';
import type { RateLimitRule } from './define-rate-limit.js';
import { type CountBy, rateLimitGuard } from './rate-limit.guard.js';

export interface RateLimitScope<Request> {
  /**
   * Whose requests count together. Default: `address`.
   * - `user` is `request.userId` or `request.user.id` after all guards, or else the address.
   * - A function receives the request before validation. If it throws or returns no key, it is
   *   called again after all guards, and must return a key then.
   */
  readonly by?: 'address' | 'user' | ((request: Request) => CallerKey);
}

const RATE_LIMITED = Symbol('RateLimit');

/**
 * Limits a route or a GraphQL query or mutation, or all those of a class, across all instances. It
 * can be applied more than once. Anywhere else, start-up fails.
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
  // Only the app knows its HTTP adapter's request type, so trust the type that `by` declares.
  const guard = rateLimitGuard(rule, by as CountBy);
  return applyDecorators(addRule, UseGuards(guard));
}

/** The rules that `@RateLimit` has put on a class or a method. */
export function rulesOn(target: object): readonly RateLimitRule[] {
  return (Reflect.getMetadata(RATE_LIMITED, target) ?? []) as RateLimitRule[];
}
