import { HttpException } from '@nestjs/common';
import { isOutage } from '../../database/index.js';
import type { CachedValue } from '../cached-value.js';
import type { CacheDefinition } from '../define-cache.js';

/** For a cache without `staleIfError`, and only while the database is unavailable. */
const OUTAGE_GRACE_MS = 60 * 60 * 1000;

export interface ExpiredEntry {
  readonly value: CachedValue;
  /** A moment on `performance.now()`. */
  readonly expiresAt: number;
}

/** What the cache itself threw about a value that the loader had returned. */
export const refusalsOfValues = new WeakSet<object>();

/** Whether an entry from L2, which was never evicted, may stand in for a load that failed. */
export function isWithinStaleIfError(
  { staleIfErrorMs = 0 }: Pick<CacheDefinition, 'staleIfErrorMs'>,
  { value, expiresAt }: ExpiredEntry,
): boolean {
  return value.isFound && performance.now() < expiresAt + staleIfErrorMs;
}

/** The same for an entry from L1, in a cache without `staleIfError`. */
export function isWithinOutageGrace(
  { staleIfErrorMs }: Pick<CacheDefinition, 'staleIfErrorMs'>,
  { value, expiresAt }: ExpiredEntry,
  error: unknown,
): boolean {
  if (staleIfErrorMs !== undefined || !isOutage(error)) return false;
  return value.isFound && performance.now() < expiresAt + OUTAGE_GRACE_MS;
}

/** A loader that throws "not found" or "forbidden" has not failed. A timeout or a rate limit has. */
export function isAnswer(error: unknown): boolean {
  if (!(error instanceof HttpException)) return refusalsOfValues.has(error as object);
  const status = error.getStatus();
  return status < 500 && status !== 408 && status !== 429;
}
