import http from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 30_000;

/**
 * POSTs at a fixed rate whatever comes back, opening as many connections as that takes. A request's
 * time runs from when it was due, so a generator that falls behind hides nothing.
 * @param {string} url
 * @param {(number: number) => { headers: object, body: object }} requestOf
 * @returns {Promise<{ status: number, code?: string, at: number, ms: number }[]>} `at` is when it
 *   was answered, in milliseconds from the start. The status is 0 if it never was.
 */
export async function offer(url, requestOf, { rate, seconds }) {
  const agent = new http.Agent({ keepAlive: true, maxFreeSockets: Infinity, timeout: PATIENCE_MS });
  const start = performance.now();
  const elapsed = () => performance.now() - start;
  const answers = [];
  while (answers.length < rate * seconds) {
    const due = (answers.length / rate) * 1000;
    if (due > elapsed()) await sleep(due - elapsed());
    const sent = post(url, agent, requestOf(answers.length)).catch(() => ({ status: 0 }));
    answers.push(sent.then((answer) => ({ ...answer, at: elapsed(), ms: elapsed() - due })));
  }
  return Promise.all(answers).finally(() => agent.destroy());
}

async function post(url, agent, { headers, body }) {
  const response = await new Promise((resolve, reject) => {
    const allHeaders = { 'content-type': 'application/json', ...headers };
    const request = http.request(url, { method: 'POST', agent, headers: allHeaders }, resolve);
    request.on('timeout', () => request.destroy());
    request.on('error', reject).end(JSON.stringify(body));
  });
  return { status: response.statusCode, code: JSON.parse(await text(response)).code };
}
