import { createApi } from '../harness/index.js';

const EVERY_MS = 100;
/** An instance that keeps a ping waiting for longer is not merely short of CPU. */
const PATIENCE_MS = 2_000;

/** @typedef {{ instance: number, sentAt: number, answeredAt: number }} Ping */

/**
 * Keeps sending each instance a request that takes no work, to show how long any request then waits
 * for the CPU. Each has a new connection, since those wait longest.
 * @param {{ instance: { url: string } }[]} members
 * @returns {() => Promise<Ping[]>} Stops, and gives them in the order that they were sent.
 */
export function startPings(members) {
  const apis = members.map(({ instance }) => createApi(instance.url));
  const pings = [];
  const timer = setInterval(() => pings.push(...apis.map(ping)), EVERY_MS).unref();
  return () => {
    clearInterval(timer);
    return Promise.all(pings);
  };
}

async function ping(api, instance) {
  const sentAt = performance.now();
  const options = { headers: { connection: 'close' }, signal: AbortSignal.timeout(PATIENCE_MS) };
  await api.get('/health/live', options).catch(() => {});
  return { instance, sentAt, answeredAt: performance.now() };
}
