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

/** The allowances that each call has used, so a rule on both class and method counts only once. */
const counted = new WeakMap<ExecutionContext, readonly string[]>();

/**
 * Creates a guard that counts a call as soon as its key is known, so that the call counts even if a
 * later guard rejects it, as for a wrong password. A key that depends on the user is known only
 * after the other guards.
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
        if (recordCounted(context, rule, key)) await this.limits.enforce(rule, key, response);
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
    // `keyOf` may need something that a later guard sets. A real bug throws again in `finalKey`.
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

/**
 * Records that this call counts against the caller's allowance. Returns false if it already did.
 */
function recordCounted(context: ExecutionContext, rule: RateLimitRule, key: CallerKey): boolean {
  const counter = `${allowanceOf(rule)} ${callerId(rule, key)}`;
  const earlier = counted.get(context) ?? [];
  counted.set(context, [...earlier, counter]);
  return !earlier.includes(counter);
}
