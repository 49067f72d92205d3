import { hash } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { HttpException, Injectable } from '@nestjs/common';
import { Settings } from '../lifecycle/index.js';
import { Metrics, type Tally } from '../observability/index.js';
import { RedisConnections } from '../redis/index.js';
import { RedisBudget } from '../redis-budget/index.js';
import { callerId, type CallerKey } from './caller-id.js';
import { allowanceOf, type RateLimitRule } from './define-rate-limit.js';
import { LocalCounts } from './local-counts.js';
import { SharedCounts, type Usage } from './shared-counts.js';

/** Express's response, which extends Node's, or Fastify's reply, which has Node's as `raw`. */
export type LimitedResponse = {
  header(name: string, value: string): unknown;
  getHeader(name: string): unknown;
} & (ServerResponse | { readonly raw: ServerResponse });

interface Limiter {
  /** The rule's item in the `RateLimit-Policy` header. */
  readonly policy: string;
  readonly shared: SharedCounts;
  readonly local: LocalCounts;
  readonly refusals: Tally;
}

/**
 * Counts requests in Redis. While Redis is unavailable, or has no room for another caller, each
 * instance counts in its own memory.
 */
@Injectable()
export class RateLimits {
  /** False if the module's `rateLimit` option has turned every limit off. */
  readonly enabled: boolean;
  private readonly byAllowance = new Map<string, Limiter>();
  private readonly byRule = new WeakMap<RateLimitRule, Limiter>();

  constructor(
    settings: Settings,
    private readonly redis: RedisConnections,
    private readonly budget: RedisBudget,
    private readonly metrics: Metrics,
  ) {
    this.enabled = settings.rateLimit;
  }

  /**
   * Counts one request for `key`, and past the limit throws a 429. Given the response, it also sets
   * the `RateLimit` headers, and does not count a request that ends in a 503, since its caller is
   * told to try again.
   */
  async enforce(rule: RateLimitRule, key: CallerKey, response?: LimitedResponse): Promise<void> {
    if (!this.enabled) return;
    const { policy, shared, local, refusals } = this.byRule.get(rule) ?? this.limiterFor(rule);
    // Hash the key, since it may be personal data of any length, such as an email address.
    const id = hash('sha1', callerId(rule, key), 'base64url');
    const inRedis = await shared.count(id);
    const usage = inRedis ?? local.count(id);
    const resetSeconds = Math.max(1, Math.ceil(usage.msLeft / 1000));
    const remaining = Math.max(0, rule.limit - usage.requests);
    if (response) {
      append(response, 'ratelimit-policy', policy);
      append(response, 'ratelimit', `"${rule.name}";r=${remaining};t=${resetSeconds}`);
    }
    if (usage.requests <= rule.limit) {
      if (response) refundOn503(response, usage, inRedis ? shared : local, id);
      return;
    }
    refusals.add();
    response?.header('retry-after', String(resetSeconds));
    throw new HttpException(`Too many requests. Try again in ${resetSeconds} s.`, 429);
  }

  private limiterFor(rule: RateLimitRule): Limiter {
    const allowance = allowanceOf(rule);
    const limiter = this.byAllowance.get(allowance) ?? {
      policy: `"${rule.name}";q=${rule.limit};w=${rule.windowSeconds}`,
      shared: new SharedCounts(rule, this.redis.cache, this.budget),
      local: new LocalCounts(rule),
      refusals: this.metrics.counter({
        name: 'rate_limited_total',
        help: 'Requests refused by a rate limit.',
        labels: { rule: rule.name },
      }),
    };
    this.byAllowance.set(allowance, limiter);
    this.byRule.set(rule, limiter);
    return limiter;
  }
}

function refundOn503(
  response: LimitedResponse,
  { msLeft }: Usage,
  counts: SharedCounts | LocalCounts,
  id: string,
): void {
  const raw = 'raw' in response ? response.raw : response;
  const windowEnd = performance.now() + msLeft;
  // Unlike `finish`, this event also fires if the client has disconnected.
  raw.on('prefinish', () => {
    if (raw.statusCode === 503 && performance.now() < windowEnd) counts.refund(id);
  });
}

function append(response: LimitedResponse, name: string, item: string): void {
  const earlier = response.getHeader(name);
  response.header(name, typeof earlier === 'string' ? `${earlier}, ${item}` : item);
}
