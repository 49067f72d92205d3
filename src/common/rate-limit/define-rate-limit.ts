import { type Duration, toMilliseconds } from '../lifecycle/index.js';

export interface RateLimitOptions {
  /** Letters, digits and dashes. Clients see it in the `RateLimit` header. */
  readonly name: string;
  readonly limit: number;
  /** The window, in whole seconds. It opens with a caller's first request. */
  readonly per: Duration;
}

export interface RateLimitRule {
  readonly name: string;
  readonly limit: number;
  readonly windowSeconds: number;
}

/**
 * Defines a rule for `@RateLimit`. A caller's requests to all routes with that rule count together.
 *
 * @example
 * const comments = defineRateLimit({ name: 'comments', limit: 10, per: '1m' });
 */
export function defineRateLimit({ name, limit, per }: RateLimitOptions): RateLimitRule {
  const windowSeconds = toMilliseconds(per, `per of rate limit "${name}"`) / 1000;
  if (!/^[\w-]+$/.test(name)) {
    throw new TypeError(`Name the rate limit "${name}" with letters, digits and dashes only.`);
  }
  if (![limit, windowSeconds].every((count) => Number.isInteger(count) && count > 0)) {
    throw new RangeError(`Rate limit "${name}" needs a whole limit and whole seconds, from 1.`);
  }
  return Object.freeze({ name, limit, windowSeconds });
}

/** Identifies a rule's allowance. Rules with the same name, limit and window share one. */
export function allowanceOf({ name, limit, windowSeconds }: RateLimitRule): string {
  return `${name}:${limit}:${windowSeconds}`;
}
