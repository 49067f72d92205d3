import { type AsyncMethodDecorator, wrapMethod } from '../decorating/index.js';
import { type Duration, toMilliseconds } from '../lifecycle/index.js';
import { loadTimeoutOf } from '../resilience/index.js';
import { DisplayCache } from './display-cache.js';

export interface DisplayCacheOptions {
  /** Default: 750 ms. With a counter's 500 ms flush, a total is then less than 2 s old. */
  readonly ttl?: Duration;
  /** How long callers wait for a load in progress before one starts another. Default: 30 s. */
  readonly loadTimeout?: Duration;
}

/**
 * Caches the method's result in Redis for a moment, for all instances. Nothing evicts it, so use it
 * for leaderboards and list pages. Keys and values follow the rules of `@CachedRead`.
 *
 * @example
 * @CachedForDisplay()
 * async newestIds(limit: number): Promise<number[]> { … }
 */
export function CachedForDisplay({
  ttl = '750ms',
  loadTimeout,
}: DisplayCacheOptions = {}): AsyncMethodDecorator {
  // At least 1, since the store treats 0 as "never expires".
  const ttlMs = Math.max(1, toMilliseconds(ttl, 'ttl of @CachedForDisplay'));
  const loadTimeoutMs = loadTimeoutOf(loadTimeout, 'loadTimeout of @CachedForDisplay');
  return wrapMethod({
    decorator: 'CachedForDisplay',
    runtime: DisplayCache,
    sharesByName: true,
    bind: (cache, method, { arity }) => cache.readerOf(method, { ttlMs, loadTimeoutMs, arity }),
  });
}
