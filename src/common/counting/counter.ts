import { COUNTER_TABLES } from './migrations/index.js';
import { assertName } from './names.js';

export interface CounterOptions {
  /** Identifies the counter in Redis and MySQL, so a renamed counter starts from zero. */
  readonly name: string;
  /** Makes `add` wait until Redis has the increment, so every instance reads it. Default: false. */
  readonly exact?: boolean;
  /** Keep a ranking for each day too, and allow `top`. Default: false. */
  readonly ranked?: boolean;
}

export type Counter = Required<CounterOptions>;

/** What is counted, such as a row's id. `1` and `'1'` are one key. */
export type CounterKey = string | number;

const MAX_KEY_BYTES = 200;

let anyDefined = false;

/**
 * Defines a counter, which keeps one total for each key. Use it through the `Counters` service.
 *
 * @example
 * const followers = defineCounter({ name: 'followers', exact: true });
 * await this.counters.add(followers, userId, -1);
 */
export function defineCounter({ name, exact = false, ranked = false }: CounterOptions): Counter {
  assertName(name, 'counter');
  anyDefined = true;
  COUNTER_TABLES.isUsed = true;
  return Object.freeze({ name, exact, ranked });
}

export function isAnyCounterDefined(): boolean {
  return anyDefined;
}

/**
 * Returns the key as text. It rejects here any key that MySQL would reject at the checkpoint, by
 * which time the increment would already be acknowledged.
 */
export function keyText(key: CounterKey): string {
  const isValid =
    typeof key === 'string'
      ? key !== '' && Buffer.byteLength(key) <= MAX_KEY_BYTES && !/[\0\p{Surrogate}]/u.test(key)
      : Number.isSafeInteger(key);
  if (isValid) return String(key);
  throw new RangeError(
    `A counter's key is a safe integer, or well-formed text of 1 to ${MAX_KEY_BYTES} bytes.`,
  );
}
