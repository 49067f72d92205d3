// How a client retries and polls. Nothing here touches the page, so you can copy this file alone.

const TIMEOUT_MS = 10_000;
const MAX_ATTEMPTS = 8;
const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 15_000;
/** A 502 or 504 is how a proxy reports a lost answer. */
const RETRIED = [429, 502, 503, 504];
/** The progress can show a turn up to 2 s before the entry does, so ask on this many polls in a row. */
const ASKS_PER_CHANGE = 3;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** An answer other than 2xx, or with `status` 0, no answer. Act on `code`, and show `message`. */
export class ApiError extends Error {
  constructor(status, { code, detail = 'The shop did not answer. Please try again.' } = {}) {
    super(detail);
    Object.assign(this, { status, code });
  }
}

/**
 * Sends a request until it is answered. A lost answer may have been a success, so send only what is
 * safe to repeat. Joining and withdrawing are.
 */
export async function request(method, path, { token, body, onRetry } = {}) {
  for (let attempt = 1; ; attempt++) {
    const { status, json, retryAfter } = await send(method, path, token, body);
    if (status >= 200 && status < 300) return json;
    const isRetried = status === 0 || RETRIED.includes(status);
    if (!isRetried || attempt === MAX_ATTEMPTS) throw new ApiError(status, json);
    const ms = retryDelay(attempt, retryAfter);
    onRetry?.(ms);
    await sleep(ms);
  }
}

/** Never sooner than Retry-After. The jitter keeps a refused crowd from returning all at once. */
export function retryDelay(attempt, retryAfter) {
  const backoff = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (attempt - 1));
  return Math.max((Number(retryAfter) || 0) * 1000, backoff) + Math.random() * backoff;
}

async function send(method, path, token, body) {
  try {
    const response = await fetch(path, {
      method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body && { 'content-type': 'application/json' }),
      },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const { status, headers } = response;
    const json = headers.get('content-type')?.includes('json') ? await response.json() : undefined;
    return { status, json, retryAfter: headers.get('retry-after') };
  } catch {
    return { status: 0 };
  }
}

/**
 * Whether the user's entry can differ from `entry`, which reflects the line's progress up to
 * `askedAt`. A CDN answers the progress for everybody, but each ask for an entry reaches the
 * shop, so this rule decides how many watchers the shop can take.
 */
export function mayHaveChanged(entry, askedAt, progress) {
  if (entry === undefined) return true;
  if (!entry?.line) return false;
  if ((progress.state === 'closed') !== (askedAt.state === 'closed')) return true;
  const { state, place } = entry.line;
  if (state === 'entered') return progress.state === 'serving';
  // The line may have gone past a place whose size was sold out. Any later turn may be that one's.
  const hasMoved = progress.served !== askedAt.served || progress.reached !== askedAt.reached;
  if (state === 'waiting') return progress.reached >= place && hasMoved;
  return state === 'offered';
}

/** Follows a line's public progress, and the entry of the user who is signed in. */
export class LineWatcher {
  progress;
  /** Undefined while it is unknown, and null if the user has not joined. */
  entry;
  #token;
  #askedAt;
  /** The last few answers for the progress, oldest first. */
  #recent = [];
  #asks = 0;
  #clockOffset = -Infinity;

  /** `onChange` may be async. Polling goes on after `onError`. */
  constructor(productId, { onChange, onRetry, onError }) {
    Object.assign(this, { path: `/v1/products/${productId}`, onChange, onRetry, onError });
  }

  /** The server's time in milliseconds. The device's own clock may be wrong by hours. */
  now() {
    return performance.now() + this.#clockOffset;
  }

  async run() {
    for (;;) {
      try {
        await this.#poll();
        // The jitter spreads out watchers who all loaded the page at the opening.
        await sleep(this.progress.pollAfterSeconds * 1000 * (1 + Math.random() / 4));
      } catch (error) {
        this.onError(error);
        await sleep(retryDelay(MAX_ATTEMPTS));
      }
    }
  }

  /** Call this when the user signs in or out, and after they join, withdraw or pay. */
  async refresh(token) {
    this.#token = token;
    this.entry = undefined;
    this.#asks++;
    if (!this.progress) return;
    if (token) await this.#ask();
    await this.onChange();
  }

  async #poll() {
    // With no token, so that a CDN may answer.
    this.progress = await request('GET', `${this.path}/line`, { onRetry: this.onRetry });
    this.#recent = [...this.#recent, this.progress].slice(-ASKS_PER_CHANGE);
    // The network and caches only make `now` older, so the largest offset is the most accurate.
    const offset = Date.parse(this.progress.now) - performance.now();
    this.#clockOffset = Math.max(this.#clockOffset, offset);
    if (this.#token && mayHaveChanged(this.entry, this.#askedAt, this.progress)) await this.#ask();
    await this.onChange();
  }

  async #ask() {
    const [ask, askedAt] = [++this.#asks, this.#recent[0]];
    const options = { token: this.#token, onRetry: this.onRetry };
    const entry = await request('GET', `${this.path}/reservations/me`, options).catch((error) => {
      if (error.status === 404 || ask !== this.#asks) return null;
      throw error;
    });
    // A slow answer must not replace that of a later ask, which may be for another user.
    if (ask === this.#asks) [this.entry, this.#askedAt] = [entry, askedAt];
  }
}
