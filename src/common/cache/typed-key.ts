import { keyIdIfAny } from '../encoding/index.js';
import { idsToEvict } from './invalidation/eviction.js';

/**
 * The ids that a key may stand for when a person has typed it: `7`, `#7`, `[7, "en"]`, or the id
 * itself, as `Caches.hottest` shows it. Evicting one too many costs only a load.
 */
export function idsOfTypedKey(text: string): string[] {
  const trimmed = text.trim();
  const keys = [text, trimmed, trimmed.replace(/^#\s*/, ''), ...asJson(trimmed)];
  // The id of a key that is not plain text begins with ~, so such text may be an id already. An id
  // that begins with ~@ names a tenant, which the operator must not be able to choose.
  const asShown = trimmed.startsWith('~') && !trimmed.startsWith('~@') ? [trimmed] : [];
  return [...new Set([...asShown, ...keys.flatMap(idsToEvict)])];
}

function asJson(text: string): unknown[] {
  try {
    const key: unknown = JSON.parse(text);
    return keyIdIfAny(key) === undefined ? [] : [key];
  } catch {
    return [];
  }
}
