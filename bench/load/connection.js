import net from 'node:net';
import { mapConcurrent } from '../../scripts/harness/index.js';
import { toHttp } from './to-http.js';

const PATIENCE_MS = 15_000;
const NO_ANSWER = { status: 0, body: '' };
/** Shared, since each read is turned into text before the next. */
const buffer = Buffer.alloc(65_536);

/**
 * One request at a time on a bare socket, since Node's HTTP client would take as much CPU as the
 * server under test. It reads only answers that state their length, or have no body.
 */
export class Connection {
  #host;
  #socket;
  #received = '';
  #resolve;
  #patience = setTimeout(() => this.#resolve && this.close(), PATIENCE_MS).unref();

  constructor(url) {
    const { host, hostname, port } = new URL(url);
    const callback = (length) => this.#receive(buffer.toString('latin1', 0, length));
    this.#host = host;
    this.#socket = net
      .connect({ host: hostname, port, noDelay: true, onread: { buffer, callback } })
      // An error is followed by 'close'.
      .on('error', () => {})
      .on('close', () => this.#settle(NO_ANSWER));
  }

  /** False once the server has closed it, or has taken too long to answer. */
  get isOpen() {
    return !this.#socket.destroyed;
  }

  /**
   * @param {import('./to-http.js').Request} request
   * @returns {Promise<{ status: number, body: string }>} The status is 0 if no answer came.
   */
  send(request) {
    if (!this.isOpen) return Promise.resolve(NO_ANSWER);
    this.#patience.refresh();
    this.#received = '';
    this.#socket.write(toHttp(this.#host, request), 'latin1');
    return new Promise((resolve) => (this.#resolve = resolve));
  }

  close() {
    clearTimeout(this.#patience);
    this.#socket.destroy();
  }

  #receive(chunk) {
    const answer = readAnswer((this.#received += chunk));
    if (answer) this.#settle(answer);
  }

  #settle(answer) {
    this.#resolve?.(answer);
    this.#resolve = undefined;
  }
}

/** Returns `undefined` until the whole answer is there. */
export function readAnswer(text) {
  const headEnd = text.indexOf('\r\n\r\n');
  if (headEnd < 0) return undefined;
  const length = Number(/\ncontent-length: (\d+)/i.exec(text.slice(0, headEnd))?.[1] ?? 0);
  const body = text.slice(headEnd + 4);
  return body.length < length ? undefined : { status: Number(text.slice(9, 12)), body };
}

/** Connections that the server has already accepted, as a load balancer's are. */
export function openConnections(url, count) {
  return mapConcurrent(Array.from({ length: count }), 16, async () => {
    const connection = new Connection(url);
    await connection.send({ line: 'GET /health/live' });
    return connection;
  });
}

/**
 * Sends each request once, and fails on a refusal. For warming a cache, not for measuring.
 * @param {import('./to-http.js').Request[]} requests
 */
export async function sendEach(url, requests, { connections }) {
  const idle = await openConnections(url, connections);
  const sending = mapConcurrent(requests, connections, async (request) => {
    const connection = idle.pop();
    const { status, body } = await connection.send(request);
    idle.push(connection);
    if (status >= 200 && status < 300) return;
    throw new Error(`${request.line.slice(0, 60)} was answered with ${status}: ${body}`);
  });
  await sending.finally(() => idle.forEach((connection) => connection.close()));
}
