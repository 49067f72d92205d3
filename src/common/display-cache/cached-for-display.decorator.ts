import { type AsyncMethodDecorator, wrapMethod } from '../decorating/index.js';
import { type Duration, toMilliseconds } from '../lifecycle/index.js';
import { DisplayCache } from './display-cache.js';

export interface DisplayCacheOptions {
  /** Default: 750 ms, which with a counter's flush keeps a figure within 2 s. */
  readonly ttl?: Duration;
}

/**
 * Shares the method's result across instances for a moment. Nothing evicts it, so it is for
 * leaderboards and list pages. Arguments and result go through JSON.
 *
 * @example
 * @CachedForDisplay()
 * async newestIds(limit: number): Promise<number[]> { … }
 */
export function CachedForDisplay({
  ttl = '750ms',
}: DisplayCacheOptions = {}): AsyncMethodDecorator {
  // To the store, zero means for ever.
  const ttlMs = Math.max(1, toMilliseconds(ttl, 'ttl of @CachedForDisplay'));
  return wrapMethod({
    decorator: 'CachedForDisplay',
    runtime: DisplayCache,
    sharesByName: true,
    bind:
      (cache, { name, invoke }) =>
      (...args) =>
        cache.read(name, args, ttlMs, () => invoke(...args)),
  });
}
