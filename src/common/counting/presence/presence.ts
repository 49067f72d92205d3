import { type Duration, toMilliseconds } from '../../lifecycle/index.js';
import { COUNTER_TABLES } from '../migrations/index.js';
import { assertName } from '../names.js';

export interface PresenceOptions {
  readonly name: string;
  /** How long an id stays online once seen: up to a minute more. 1 to 60 minutes; default `'5m'`. */
  readonly onlineFor?: Duration;
}

export interface Presence {
  readonly name: string;
  readonly onlineMinutes: number;
}

/**
 * Names a record of which ids were seen each day and lately, for the `Presences` service.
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
