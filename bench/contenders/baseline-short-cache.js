const KEPT_MS = 1_000;

/**
 * Keeps each value in this process for a second. The keys that miss in one turn of the event loop
 * are loaded together, and a key that is being loaded is not loaded again.
 * @template Key, Value
 * @param {(keys: Key[]) => Promise<Value[]>} load Gives the values in the order of the keys.
 * @returns {(keys: Key[]) => Promise<Value[]>}
 */
export function shortCache(load) {
  const entries = new Map();
  let batch;

  function startBatch() {
    const keys = [];
    const values = new Promise(setImmediate).then(() => {
      batch = undefined;
      setTimeout(() => keys.forEach((key) => entries.delete(key)), KEPT_MS);
      return load(keys);
    });
    return { keys, values };
  }

  function add(key) {
    batch ??= startBatch();
    const index = batch.keys.push(key) - 1;
    const value = batch.values.then((values) => values[index]);
    entries.set(key, value);
    return value;
  }

  return (keys) => Promise.all(keys.map((key) => entries.get(key) ?? add(key)));
}
