import { respelledKeys, splitSpellings } from '../../batching/index.js';
import type { Invoke } from '../../decorating/index.js';
import { keyId } from '../../encoding/index.js';

/**
 * Asks a method that reads many for these keys, and returns a value or `null` for each, in order.
 * Two spellings of one key go in separate calls, so that each call shows whether its own was found.
 */
export async function valuesOfKeys(
  name: string,
  invoke: Invoke,
  keys: readonly unknown[],
): Promise<unknown[]> {
  const values: unknown[] = [];
  for (const list of splitSpellings(keys)) {
    const found = (await invoke([...list])) as Partial<Map<unknown, unknown>> | undefined;
    if (typeof found?.get !== 'function') {
      throw new TypeError(`${name} reads many, so it must return a Map from key to value.`);
    }
    // Matched by the keys' ids, since a driver may return a BIGINT key as a string.
    const byId = new Map<string, unknown>();
    found.forEach?.((value, key) => byId.set(keyId(key), value));
    let respelled: Map<unknown, unknown> | undefined;
    for (const key of list) {
      const id = keyId(key);
      if (byId.has(id)) {
        values.push(byId.get(id) ?? null);
      } else {
        respelled ??= respelledKeys(list, found.keys?.() ?? []);
        values.push(respelled.has(key) ? (found.get(respelled.get(key)) ?? null) : null);
      }
    }
  }
  return values;
}
