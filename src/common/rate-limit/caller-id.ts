import { isMissingKey, keyIdIfAny } from '../encoding/index.js';
import type { RateLimitRule } from './define-rate-limit.js';

export type CallerKey = string | number | bigint | Uint8Array;

/**
 * Converts a caller's key to text. Throws for a missing key, which unrelated callers would share.
 */
export function callerId({ name }: RateLimitRule, key: unknown): string {
  if (isMissingKey(key)) {
    throw new TypeError(
      `Rate limit "${name}" got the key ${String(key)}, which all such callers would share. ` +
        "Give every request a key, such as the caller's address if it has no other.",
    );
  }
  const id = keyIdIfAny(key);
  if (id !== undefined) return id;
  throw new TypeError(
    `Rate limit "${name}" cannot compare its key with others. Give it text or a number, ` +
      "not a promise or a function, or call registerEncoding() for the key's class.",
  );
}
