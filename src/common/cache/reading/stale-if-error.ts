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

/** Whether an entry that was never evicted may stand in for a load that failed with `error`. */
export function mayServeExpired(
  { staleIfErrorMs }: Pick<CacheDefinition, 'staleIfErrorMs'>,
  { value, expiresAt }: ExpiredEntry,
  error: unknown,
): boolean {
  if (!value.isFound || isAnswer(error)) return false;
  const graceMs = staleIfErrorMs ?? (isOutage(error) ? OUTAGE_GRACE_MS : -Infinity);
  return performance.now() < expiresAt + graceMs;
}

/** A loader that throws "not found" or "forbidden" has not failed. A timeout or a rate limit has. */
function isAnswer(error: unknown): boolean {
  if (!(error instanceof HttpException)) return false;
  const status = error.getStatus();
  return status < 500 && status !== 408 && status !== 429;
}
