import { setTimeout as sleep } from 'node:timers/promises';
import { Connection, openConnections } from './connection.js';

/** Connections for this many seconds of requests are open beforehand, as a load balancer's are. */
const POOL_SECONDS = 3;

/**
 * Sends at a fixed rate whatever comes back, opening more connections if that takes them. A
 * request's time runs from when it was due, so a generator that falls behind hides nothing.
 * @param {string} url
 * @param {(number: number) => import('./to-http.js').Request} requestOf
 * @returns {Promise<{ status: number, code?: string, at: number, ms: number }[]>} `at` is when it
 *   was answered, in milliseconds from the start. The status is 0 if it never was.
 */
export async function offer(url, requestOf, { rate, seconds }) {
  const idle = await openConnections(url, rate * POOL_SECONDS);

  const start = performance.now();
  const elapsed = () => performance.now() - start;
  async function send(number, due) {
    while (idle.length > 0 && !idle.at(-1).isOpen) idle.pop();
    const connection = idle.pop() ?? new Connection(url);
    const { status, body } = await connection.send(requestOf(number));
    idle.push(connection);
    return { status, code: /"code":"(\w+)"/.exec(body)?.[1], at: elapsed(), ms: elapsed() - due };
  }

  const answers = [];
  while (answers.length < rate * seconds) {
    const due = (answers.length / rate) * 1000;
    if (due > elapsed()) await sleep(due - elapsed());
    answers.push(send(answers.length, due));
  }
  return Promise.all(answers).finally(() => idle.forEach((connection) => connection.close()));
}
