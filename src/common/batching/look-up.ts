import { types } from 'node:util';
import { keyIdIfAny } from '../encoding/index.js';
import { respelledKeys } from './spellings.js';

/**
 * Finds an item's value in a batch's result, also under a key that only equals the item: a driver
 * answers with a Buffer of its own, and may return the id `1` as `'1'`, and a column that ignores
 * case answers `sale10` with `SALE10`. `items` must not hold two spellings of one key.
 */
export function lookUpIn<Item, Value>(
  method: string,
  values: ReadonlyMap<Item, Value>,
  items: readonly Item[],
): (item: Item) => Value | undefined {
  let keysById: Map<string | undefined, Item> | undefined;
  let asked: Set<Item> | undefined;
  let respelled: Map<unknown, Item> | undefined;
  return (item) => {
    const value = values.get(item);
    if (value !== undefined || values.size === 0 || values.has(item)) return value;
    const id = keyIdIfAny(item);
    if (id === undefined) return undefined;
    keysById ??= new Map([...values.keys()].map((key) => [keyIdIfAny(key), key]));
    if (!keysById.has(id)) {
      respelled ??= respelledKeys(items, values.keys());
      return respelled.has(item) ? values.get(respelled.get(item) as Item) : undefined;
    }
    const key = keysById.get(id) as Item;
    if (isScalar(key) || !(asked ??= new Set(items)).has(key)) return values.get(key);
    // The entry is under another item of this batch, an equal object. They may be two reads of one
    // row, or two attempts of which only one succeeded, so sharing the entry could be wrong.
    throw new TypeError(
      `${method} returned an entry for only one of two equal items. Return one for each item, ` +
        'with undefined or a refusal as its value if need be.',
    );
  };
}

function isScalar(key: unknown): boolean {
  return typeof key !== 'object' || types.isUint8Array(key) || types.isDate(key);
}
