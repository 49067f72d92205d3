import { type AsyncMethodDecorator, wrapMethod } from '../decorating/index.js';
import { type Duration, toMilliseconds } from '../lifecycle/index.js';
import { loadTimeoutOf } from '../resilience/index.js';
import { DisplayCache } from './display-cache.js';

export interface DisplayCacheOptions {
  /** Default: 750 ms, which with a counter's flush keeps a figure within 2 s. */
  readonly ttl?: Duration;
  /** How long callers wait for another's load before one of them loads again. Default: 30 s. */
  readonly loadTimeout?: Duration;
}

/**
 * Shares the method's result across instances for a moment. Nothing evicts it, so it is for
 * leaderboards and list pages. Its keys and values are those of `@CachedRead`.
 *
 * @example
 * @CachedForDisplay()
 * async newestIds(limit: number): Promise<number[]> { … }
 */
export function CachedForDisplay({
  ttl = '750ms',
  loadTimeout,
}: DisplayCacheOptions = {}): AsyncMethodDecorator {
  // To the store, zero means for ever.
  const ttlMs = Math.max(1, toMilliseconds(ttl, 'ttl of @CachedForDisplay'));
  const loadTimeoutMs = loadTimeoutOf(loadTimeout, 'loadTimeout of @CachedForDisplay');
  return wrapMethod({
    decorator: 'CachedForDisplay',
    runtime: DisplayCache,
    sharesByName: true,
    bind: (cache, method, { arity }) => cache.readerOf(method, { ttlMs, loadTimeoutMs, arity }),
  });
}
