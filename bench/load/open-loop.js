import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { mapConcurrent } from '../../scripts/harness/index.js';
import { toHttp } from './to-http.js';

const PATIENCE_MS = 15_000;
/** Connections for this many seconds of requests are open beforehand, as a load balancer's are. */
const POOL_SECONDS = 3;

/**
 * Sends at a fixed rate whatever comes back, opening more connections if that takes them. A
 * request's time runs from when it was due, so a generator that falls behind hides nothing.
 * @param {string} url
 * @param {(number: number) => Parameters<typeof toHttp>[1]} requestOf Its answer must be JSON.
 * @returns {Promise<{ status: number, code?: string, at: number, ms: number }[]>} `at` is when it
 *   was answered, in milliseconds from the start. The status is 0 if it never was.
 */
export async function offer(url, requestOf, { rate, seconds }) {
  const places = Array.from({ length: rate * POOL_SECONDS });
  const idle = await mapConcurrent(places, 16, async () => {
    const connection = new Connection(url);
    await connection.send({ line: 'GET /health/live' });
    return connection;
  });

  const start = performance.now();
  const elapsed = () => performance.now() - start;
  async function send(number, due) {
    const connection = idle.pop() ?? new Connection(url);
    const answer = await connection.send(requestOf(number));
    if (answer.status) idle.push(connection);
    else connection.close();
    return { ...answer, at: elapsed(), ms: elapsed() - due };
  }

  const answers = [];
  while (answers.length < rate * seconds) {
    const due = (answers.length / rate) * 1000;
    if (due > elapsed()) await sleep(due - elapsed());
    answers.push(send(answers.length, due));
  }
  return Promise.all(answers).finally(() => idle.forEach((connection) => connection.close()));
}

/** A bare socket, since Node's HTTP client would take as much CPU as the server under test. */
class Connection {
  #url;
  #socket;
  #received = '';
  #settle;

  constructor(url) {
    const { hostname: host, port } = new URL(url);
    this.#url = url;
    this.#socket = net
      .connect({ host, port, noDelay: true })
      .on('data', (chunk) => this.#receive(chunk))
      // An error is followed by 'close'.
      .on('error', () => {})
      .on('close', () => this.#settle({ status: 0 }));
  }

  send(request) {
    const timer = setTimeout(() => this.#settle({ status: 0 }), PATIENCE_MS);
    this.#received = '';
    this.#socket.write(toHttp(this.#url, request));
    return new Promise((resolve) => (this.#settle = resolve)).finally(() => clearTimeout(timer));
  }

  close() {
    this.#socket.destroy();
  }

  #receive(chunk) {
    const text = (this.#received += chunk.toString());
    if (!text.endsWith('}')) return;
    const [, status] = text.split(' ', 2);
    this.#settle({ status: Number(status), code: /"code":"(\w+)"/.exec(text)?.[1] });
  }
}
