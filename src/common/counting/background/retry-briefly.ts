import { setTimeout as sleep } from 'node:timers/promises';
import type { RedisConnection } from '../../redis/index.js';

/**
 * Longer than a dead process's log takes to count as abandoned (3 s), and shorter than a request's
 * deadline (5 s) or a shutdown step's (6 s).
 */
const TIME_LIMIT_MS = 4_000;
const PAUSE_MS = 50;

/**
 * Runs `attempt` at least once, and again until `isDone`. Returns false if the time limit passes
 * first, or if Redis is down, since no attempt can succeed without it.
 */
export async function retryBriefly(
  redis: RedisConnection,
  isDone: () => boolean,
  attempt: () => Promise<void>,
): Promise<boolean> {
  const deadline = performance.now() + TIME_LIMIT_MS;
  for (;;) {
    await attempt();
    if (isDone()) return true;
    if (!redis.isUp || performance.now() > deadline) return false;
    await sleep(PAUSE_MS);
  }
}
