import {
  applyDecorators,
  type CallHandler,
  type CanActivate,
  type ExecutionContext,
  Injectable,
  mixin,
  type NestInterceptor,
  SetMetadata,
  UseGuards,
  UseInterceptors,
} from '@nestjs/common';
import { clientAddress } from './client-address.js';
import type { RateLimitRule } from './define-rate-limit.js';
import { limitedCallOf } from './limited-call.js';
import { RateLimits } from './rate-limits.js';

interface LimitedRequest {
  readonly ip?: string;
  readonly userId?: string | number;
  readonly user?: { readonly id?: string | number };
}

export interface RateLimitScope<Request> {
  /**
   * Whom to count. `user` is `request.userId` or `request.user.id`, as the guards left it, or
   * else the address. A function gets the request before it is validated. Default: `address`.
   */
  readonly by?: 'address' | 'user' | ((request: Request) => string | number);
}

export const RATE_LIMITED = Symbol('RateLimit');

const KEYS = {
  address: clientAddress,
  user: (request: LimitedRequest) => request.userId ?? request.user?.id ?? clientAddress(request),
};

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
  const keyOf = typeof by === 'function' ? by : KEYS[by];

  @Injectable()
  class RateLimiter implements CanActivate, NestInterceptor {
    constructor(private readonly limits: RateLimits) {}

    canActivate(context: ExecutionContext): true | Promise<true> {
      if (!this.limits.enabled) return true;
      const { request, response } = limitedCallOf(context);
      const key = keyOf(request as Request & LimitedRequest);
      return this.limits.enforce(rule, key, response).then(() => true);
    }

    async intercept(context: ExecutionContext, next: CallHandler) {
      await this.canActivate(context);
      return next.handle();
    }
  }
  // The user is known only after every guard, in whichever order they are written. Any other limit
  // is a guard, so that it also counts the requests that a later guard refuses.
  const Use = by === 'user' ? UseInterceptors : UseGuards;
  return applyDecorators(SetMetadata(RATE_LIMITED, true), Use(mixin(RateLimiter)));
}
