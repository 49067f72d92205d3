import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Maps with at most `limit` calls in flight, keeping the order. No call begins after a failure.
 * @template T, R
 * @param {Iterable<T>} items
 * @param {number} limit
 * @param {(item: T, index: number) => R | Promise<R>} fn
 * @returns {Promise<R[]>}
 */
export async function mapConcurrent(items, limit, fn) {
  const list = [...items];
  const results = new Array(list.length);
  let next = 0;
  const work = async () => {
    try {
      while (next < list.length) {
        const index = next++;
        results[index] = await fn(list[index], index);
      }
    } finally {
      next = list.length;
    }
  };
  await Promise.all(Array.from({ length: Math.min(limit, list.length) }, work));
  return results;
}

/**
 * Polls until `check` neither throws nor gives false, null or another falsy value, and resolves
 * to what it gave. So a check made of `expect` calls must end with `return true`.
 * @template T
 * @param {() => T | Promise<T>} check
 * @returns {Promise<NonNullable<T>>}
 */
export async function until(check, { timeout = 10_000, interval = 25 } = {}) {
  const deadline = Date.now() + timeout;
  // Made before the first await, so that its stack names the caller.
  const failure = new Error(`Not true within ${timeout} ms: ${String(check)}`);
  for (;;) {
    let last;
    try {
      const value = await check();
      if (value) return value;
      last = `It last gave ${String(value)}.`;
    } catch (error) {
      last = `It last threw: ${error.message}`;
    }
    if (Date.now() >= deadline) {
      failure.message += `\n${last}`;
      throw failure;
    }
    await sleep(interval);
  }
}

/**
 * A gate that orders a race: one side awaits `opened`, the other calls `open(value)`.
 * @returns {{ opened: Promise<any>, open: (value?: any) => void }}
 */
export function latch() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}
