import { setTimeout as sleep } from 'node:timers/promises';
import { Outage } from '../observability/index.js';
import { isUnreachable } from './errors.js';

const PAUSE_MS = 250;

/** Repeats a step of the start-up for as long as it fails because MySQL is unreachable. */
export async function onceReachable<T>(name: string, step: () => Promise<T>): Promise<T> {
  const outage = new Outage(name);
  for (;;) {
    try {
      const result = await step();
      outage.end();
      return result;
    } catch (error) {
      if (!isUnreachable(error)) throw error;
      outage.begin(error);
      await sleep(PAUSE_MS);
    }
  }
}
