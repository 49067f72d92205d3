import { setTimeout as sleep } from 'node:timers/promises';

/** Twice the server's deadline, so that a late answer is seen for what it is. */
const PATIENCE_MS = 10_000;
const GIVE_UP_MS = 60_000;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1_000;

/**
 * @typedef {object} Request
 * @property {string} route Such as `POST /v1/orders`.
 * @property {number} productId The sale that it is part of.
 * @property {(number | string)[]} expects The statuses and error codes that may be true of it.
 * @property {{ token: string } | 'admin'} [as]
 * @property {number} [patienceMs] When to hang up.
 * @property {string} [key] The Idempotency-Key.
 * @property {unknown} [body]
 * @property {number} [waitMs] Sent as `Prefer: wait`.
 * @property {(body: any) => boolean} [isTrue] Whether a successful answer's body may be true.
 *
 * @typedef {object} Answer Times are `performance.now()`.
 * @property {string} route
 * @property {number} productId
 * @property {number} instance
 * @property {number} sentAt
 * @property {number} answeredAt
 * @property {number} waitMs
 * @property {number} status 0 if there was no answer.
 * @property {string} [code] The problem's, the socket's, or `hung_up` where patience ran out.
 * @property {boolean} isWrong
 * @property {boolean} [gaveUp] It was the last of many attempts, and still settled nothing.
 */

export const isSuccess = ({ status }) => status >= 200 && status < 300;

/** A write that ends like this may or may not have taken effect. */
export const isUnknown = ({ status }) => status === 0 || status >= 500;

/** Spreads requests over the instances, as a load balancer would, and records every answer. */
export class Client {
  /** @type {Answer[]} */
  answers = [];
  inFlight = 0;
  #turn = 0;

  /** @param {{ api: import('../harness/api.js').Api }[]} instances */
  constructor(instances) {
    this.instances = instances;
  }

  /**
   * Sends a request once. Never rejects.
   * @param {Request} request
   * @returns {Promise<Answer & { body?: any }>}
   */
  async send(request, instance = this.#turn++ % this.instances.length) {
    const { route, productId, waitMs = 0 } = request;
    const sentAt = performance.now();
    this.inFlight++;
    const { status, body, code = body?.code } = await call(this.instances[instance].api, request);
    this.inFlight--;
    const answeredAt = performance.now();
    const isWrong = !mayBeTrue(request, { status, code, body });
    const answer = {
      route,
      productId,
      instance,
      sentAt,
      answeredAt,
      waitMs,
      status,
      code,
      isWrong,
    };
    this.answers.push(answer);
    return { ...answer, body };
  }

  /**
   * Repeats a request until its outcome is known, each time on the next instance. One who hung up
   * waits for the next answer.
   * @param {Request} request
   * @returns {Promise<Answer & { body?: any, wasRepeated?: true }>}
   */
  async insist(request) {
    const giveUpAt = performance.now() + GIVE_UP_MS;
    let answer = await this.send(request);
    const again = { ...request, patienceMs: undefined };
    for (let pause = FIRST_PAUSE_MS; isUnknown(answer); pause *= 2) {
      if (answer.answeredAt > giveUpAt) {
        this.answers.findLast(({ sentAt }) => sentAt === answer.sentAt).gaveUp = true;
        break;
      }
      await sleep(Math.min(pause, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2));
      answer = await this.send(again, (answer.instance + 1) % this.instances.length);
      answer.wasRepeated = true;
    }
    return answer;
  }
}

async function call(api, { route, as, key, body, patienceMs, waitMs = 0 }) {
  const [method, path] = route.split(' ');
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), patienceMs ?? PATIENCE_MS + waitMs);
  const options = { key, body, signal: patience.signal };
  if (as?.token) options.token = as.token;
  if (waitMs) options.headers = { prefer: `wait=${waitMs / 1000}` };
  try {
    return await (as === 'admin' ? api.admin : api)[method.toLowerCase()](path, options);
  } catch (error) {
    return { status: 0, code: patience.signal.aborted ? 'hung_up' : error.code };
  } finally {
    clearTimeout(timer);
  }
}

/** Silence and 503 claim nothing, so they are never untrue. */
function mayBeTrue({ expects, isTrue }, { status, code, body }) {
  if (status === 0 || status === 503) return true;
  if (!isSuccess({ status })) return expects.includes(code);
  return expects.includes(status) && (isTrue?.(body) ?? true);
}
