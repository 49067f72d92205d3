import { type Duration, toMilliseconds } from '../lifecycle/index.js';

export interface PartLimits {
  /** How long the page waits for the part, including time spent queued. Default: 150 ms. */
  readonly timeout?: Duration;
  /** Loads of this part that may run at once on an instance. Default: 50. */
  readonly maxRunning?: number;
  /** Loads that may be queued. Past that, the part uses its fallback at once. Default: 1,000. */
  readonly maxWaiting?: number;
}

export interface PartOptions extends PartLimits {
  /** The value to use when the part cannot be loaded. Default: `null`. */
  readonly fallback?: unknown;
}

/** The signal aborts when the page stops waiting. A part that throws a 404 is simply `null`. */
export type PartLoader = (signal: AbortSignal) => Promise<unknown>;

export interface Part extends PartOptions {
  readonly load: PartLoader;
}

/** What an `@Aggregated` handler returns. The names become metric labels, so keep them fixed. */
export type Parts = Readonly<Record<string, PartLoader | Part>>;

/** A page's name, and the default limits for its parts. */
export interface PageOptions extends PartLimits {
  /** For metrics and logs. Default: `Controller.method`. */
  readonly name?: string;
}

export type NamedPage = PageOptions & { readonly name: string };

/** Validates and returns a part's limits. Each falls back to the page's, and then to a default. */
export function partLimits(subject: string, page: PartLimits, part: PartLimits = {}) {
  const timeoutMs = toMilliseconds(part.timeout ?? page.timeout ?? 150, `timeout of ${subject}`);
  const maxRunning = part.maxRunning ?? page.maxRunning ?? 50;
  const maxWaiting = part.maxWaiting ?? page.maxWaiting ?? 1_000;
  if (timeoutMs === 0) throw new RangeError(`timeout of ${subject} must be more than 0.`);
  if (!Number.isInteger(maxRunning) || maxRunning < 1) {
    throw new RangeError(`maxRunning of ${subject} must be a whole number from 1.`);
  }
  if (!Number.isInteger(maxWaiting) || maxWaiting < 0) {
    throw new RangeError(`maxWaiting of ${subject} must be a whole number from 0.`);
  }
  return { timeoutMs, maxRunning, maxWaiting };
}

/**
 * A name must be valid in a `Server-Timing` header, and must not clash with the `degraded` field.
 */
export function assertPartName(name: string): void {
  if (/^[a-z][\w-]*$/i.test(name) && name !== 'degraded') return;
  throw new TypeError(
    `Rename the page part "${name}": use letters, digits and dashes, and not "degraded".`,
  );
}
