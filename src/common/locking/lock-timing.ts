import { type Duration, toMilliseconds } from '../lifecycle/index.js';

export interface LockOptions {
  /** How soon the lock expires if its holder dies. It is renewed while held. Default: 5 s. */
  readonly ttl?: Duration;
  /** How long to wait for the lock before giving up with a 503. Default: 3 s. */
  readonly maxWait?: Duration;
}

export function lockTiming({ ttl = '5s', maxWait = '3s' }: LockOptions) {
  const ttlMs = toMilliseconds(ttl, 'ttl of a lock');
  if (ttlMs < 100 || ttlMs > toMilliseconds('1d', 'a day')) {
    throw new RangeError('ttl of a lock must lie between 100 ms and a day.');
  }
  return { ttlMs, maxWaitMs: toMilliseconds(maxWait, 'maxWait of a lock') };
}
