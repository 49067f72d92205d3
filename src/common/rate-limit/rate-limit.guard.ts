import {
  type CanActivate,
  type ExecutionContext,
  Injectable,
  mixin,
  type Type,
} from '@nestjs/common';
import { isMissingKey } from '../encoding/index.js';
import { callerId, type CallerKey } from './caller-id.js';
import { clientAddress } from './client-address.js';
import { allowanceOf, type RateLimitRule } from './define-rate-limit.js';
import { afterOtherGuards } from './last-guard.js';
import { limitedCallOf } from './limited-call.js';
import { RateLimits } from './rate-limits.js';

interface LimitedRequest {
  readonly ip?: string;
  readonly userId?: CallerKey;
  readonly user?: { readonly id?: CallerKey };
}

type KeyOf = (request: LimitedRequest) => CallerKey;

const KEYS = {
  address: clientAddress,
  user: (request) => request.userId ?? request.user?.id ?? clientAddress(request),
} satisfies Record<string, KeyOf>;

export type CountBy = keyof typeof KEYS | KeyOf;

/** What each call has been counted against, since a class and its method may name one rule. */
const counted = new WeakMap<ExecutionContext, readonly string[]>();

/**
 * Counts a call as soon as its key is known, so that it also counts if a later guard refuses it,
 * as with a wrong password. A key that rests on the user is known only after the other guards.
 */
export function rateLimitGuard(rule: RateLimitRule, by: CountBy): Type<CanActivate> {
  const keyOf = typeof by === 'function' ? by : KEYS[by];

  @Injectable()
  class RateLimitGuard implements CanActivate {
    constructor(private readonly limits: RateLimits) {}

    async canActivate(context: ExecutionContext): Promise<true> {
      if (!this.limits.enabled) return true;
      const { request, response } = limitedCallOf(context);
      const count = async (key: CallerKey) => {
        if (markCounted(context, rule, key)) await this.limits.enforce(rule, key, response);
      };
      const key = by === 'user' ? undefined : keyIfKnown(keyOf, request);
      if (key !== undefined) await count(key);
      else await afterOtherGuards(context, () => count(finalKey(rule, keyOf, request)));
      return true;
    }
  }
  return mixin(RateLimitGuard);
}

function keyIfKnown(keyOf: KeyOf, request: LimitedRequest): CallerKey | undefined {
  try {
    const key = keyOf(request);
    return isMissingKey(key) ? undefined : key;
  } catch {
    // It may read what a later guard sets. If not, it throws again in `finalKey`.
    return undefined;
  }
}

function finalKey({ name }: RateLimitRule, keyOf: KeyOf, request: LimitedRequest): CallerKey {
  try {
    return keyOf(request);
  } catch (cause) {
    if (!(cause instanceof TypeError)) throw cause;
    throw new TypeError(
      `The "by" function of rate limit "${name}" failed after all guards: ${cause.message}. ` +
        'Add the guard that sets what it reads, or have it return a key for this request too.',
      { cause },
    );
  }
}

/** False if this call has already been counted against that caller's allowance. */
function markCounted(context: ExecutionContext, rule: RateLimitRule, key: CallerKey): boolean {
  const counter = `${allowanceOf(rule)} ${callerId(rule, key)}`;
  const earlier = counted.get(context) ?? [];
  counted.set(context, [...earlier, counter]);
  return !earlier.includes(counter);
}
