import { types } from 'node:util';
import { keyIdIfAny } from '../encoding/index.js';

/**
 * Finds an item's value in a batch's result, also under a key that only equals the item: a driver
 * answers with a Buffer of its own, and may return the id `1` as `'1'`.
 */
export function lookUpIn<Item, Value>(
  values: ReadonlyMap<Item, Value>,
  items: readonly Item[],
): (item: Item) => Value | undefined {
  let byId: Map<string | undefined, Value> | undefined;
  return (item) => {
    const value = values.get(item);
    if (value !== undefined) return value;
    byId ??= indexById(values, new Set(items));
    return byId.size === 0 ? undefined : byId.get(keyIdIfAny(item));
  };
}

function indexById<Item, Value>(values: ReadonlyMap<Item, Value>, items: ReadonlySet<Item>) {
  const byId = new Map<string | undefined, Value>();
  for (const [key, value] of values) {
    // Two equal objects may be two attempts, of which the method has granted only one.
    if (items.has(key) && !isScalar(key)) continue;
    const id = keyIdIfAny(key);
    if (id !== undefined) byId.set(id, value);
  }
  return byId;
}

function isScalar(key: unknown): boolean {
  return typeof key !== 'object' || types.isUint8Array(key) || types.isDate(key);
}
