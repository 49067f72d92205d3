import { type Duration, toMilliseconds } from '../../lifecycle/index.js';
import { COUNTER_TABLES } from '../migrations/index.js';
import { assertName } from '../names.js';

export interface PresenceOptions {
  readonly name: string;
  /**
   * How long an id counts as online after it is seen, in whole minutes from 1 to 60. An id may stay
   * online up to a minute longer. Default: `'5m'`.
   */
  readonly onlineFor?: Duration;
}

export interface Presence {
  readonly name: string;
  readonly onlineMinutes: number;
}

/**
 * Defines a presence, which records the ids seen on each day and in the last few minutes. Use it
 * through the `Presences` service.
 *
 * @example
 * const shoppers = definePresence({ name: 'shoppers' });
 * await this.presences.mark(shoppers, userId);
 */
export function definePresence({ name, onlineFor = '5m' }: PresenceOptions): Presence {
  assertName(name, 'presence');
  const onlineMinutes = toMilliseconds(onlineFor, 'onlineFor') / 60_000;
  if (!Number.isInteger(onlineMinutes) || onlineMinutes < 1 || onlineMinutes > 60) {
    throw new RangeError(`onlineFor must be whole minutes from '1m' to '60m', not ${onlineFor}.`);
  }
  COUNTER_TABLES.isUsed = true;
  return Object.freeze({ name, onlineMinutes });
}
