import { hash } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { HttpException, Injectable } from '@nestjs/common';
import { RateLimiterMemory, RateLimiterRedis, RateLimiterRes } from 'rate-limiter-flexible';
import { Settings } from '../lifecycle/index.js';
import { Metrics, type Tally } from '../observability/index.js';
import { RedisConnections } from '../redis/index.js';
import { callerId, type CallerKey } from './caller-id.js';
import { allowanceOf, type RateLimitRule } from './define-rate-limit.js';

/** Express's response, which extends Node's, or Fastify's reply, which has Node's as `raw`. */
export type LimitedResponse = {
  header(name: string, value: string): unknown;
  getHeader(name: string): unknown;
} & (ServerResponse | { readonly raw: ServerResponse });

interface Limiter {
  readonly shared: RateLimiterRedis;
  readonly local: RateLimiterMemory;
  readonly refusals: Tally;
}

/** Counts requests in Redis. While Redis is unavailable, each instance counts in its own memory. */
@Injectable()
export class RateLimits {
  /** False if the module's `rateLimit` option has turned every limit off. */
  readonly enabled: boolean;
  private readonly limiters = new Map<string, Limiter>();

  constructor(
    settings: Settings,
    private readonly redis: RedisConnections,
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
    const { shared, local, refusals } = this.limiterFor(rule);
    // Hash the key, since it may be personal data of any length, such as an email address.
    const id = hash('sha1', callerId(rule, key), 'base64url');
    let refund = () => this.redis.cache.run(() => shared.reward(id));
    const usage = await this.redis.cache
      .run(() => shared.consume(id).catch(usageOf))
      .catch(() => {
        refund = () => local.reward(id);
        return local.consume(id).catch(usageOf);
      });

    const resetSeconds = Math.max(1, Math.ceil(usage.msBeforeNext / 1000));
    if (response) setHeaders(response, rule, usage.remainingPoints, resetSeconds);
    if (usage.consumedPoints <= rule.limit) {
      if (response) refundOn503(response, usage, refund);
      return;
    }
    refusals.add();
    // Do not count a refusal. If the requests before it end in 503s and are refunded, refusals
    // alone could otherwise keep the allowance used up.
    refund().catch(() => {});
    response?.header('retry-after', String(resetSeconds));
    throw new HttpException(`Too many requests. Try again in ${resetSeconds} s.`, 429);
  }

  private limiterFor(rule: RateLimitRule): Limiter {
    const id = allowanceOf(rule);
    let limiter = this.limiters.get(id);
    if (!limiter) {
      const { cache } = this.redis;
      const allowance = { points: rule.limit, duration: rule.windowSeconds };
      const keyPrefix = cache.key(`rate:${id}`);
      limiter = {
        shared: new RateLimiterRedis({ ...allowance, keyPrefix, storeClient: cache.client }),
        local: new RateLimiterMemory(allowance),
        refusals: this.metrics.counter({
          name: 'rate_limited_total',
          help: 'Requests refused by a rate limit.',
          labels: { rule: rule.name },
        }),
      };
      this.limiters.set(id, limiter);
    }
    return limiter;
  }
}

/**
 * rate-limiter-flexible rejects both past the limit and when Redis fails. Only the second is an
 * error.
 */
function usageOf(rejection: unknown): RateLimiterRes {
  if (rejection instanceof RateLimiterRes) return rejection;
  throw rejection;
}

function refundOn503(
  response: LimitedResponse,
  { msBeforeNext }: RateLimiterRes,
  refund: () => Promise<unknown>,
): void {
  const raw = 'raw' in response ? response.raw : response;
  const windowEnd = performance.now() + msBeforeNext;
  // Unlike `finish`, this event also fires if the client has disconnected.
  raw.once('prefinish', () => {
    if (raw.statusCode === 503 && performance.now() < windowEnd) refund().catch(() => {});
  });
}

function setHeaders(
  response: LimitedResponse,
  { name, limit, windowSeconds }: RateLimitRule,
  remaining: number,
  resetSeconds: number,
): void {
  append(response, 'ratelimit-policy', `"${name}";q=${limit};w=${windowSeconds}`);
  append(response, 'ratelimit', `"${name}";r=${remaining};t=${resetSeconds}`);
}

function append(response: LimitedResponse, name: string, item: string): void {
  const earlier = response.getHeader(name);
  response.header(name, typeof earlier === 'string' ? `${earlier}, ${item}` : item);
}
