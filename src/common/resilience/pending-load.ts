import { type Duration, toMilliseconds } from '../lifecycle/index.js';

const LONGEST_TIMEOUT_MS = 24 * 60 * 60 * 1000;

/** A `loadTimeout` option in milliseconds. `option` names it in an error. */
export function loadTimeoutOf(timeout: Duration = '30s', option: string): number {
  const milliseconds = toMilliseconds(timeout, option);
  if (milliseconds > 0 && milliseconds <= LONGEST_TIMEOUT_MS) return milliseconds;
  throw new RangeError(`${option} must lie between 1 ms and a day.`);
}

/** A load that other callers may wait for, until it has run for too long to be counted on. */
export class PendingLoad<Result> {
  private readonly overdueAt: number;
  private joined: Promise<Result | undefined> | undefined;

  constructor(
    readonly result: Promise<Result>,
    timeoutMs: number,
  ) {
    this.overdueAt = performance.now() + timeoutMs;
  }

  get isOverdue(): boolean {
    return performance.now() >= this.overdueAt;
  }

  /** Resolves to `undefined` once the load is overdue. The caller should then start another. */
  join(): Promise<Result | undefined> {
    return (this.joined ??= new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      // A timer may fire a moment early.
      const giveUpWhenOverdue = () => {
        if (this.isOverdue) resolve(undefined);
        else timer = setTimeout(giveUpWhenOverdue, this.overdueAt - performance.now()).unref();
      };
      giveUpWhenOverdue();
      void this.result.then(resolve, reject).finally(() => clearTimeout(timer));
    }));
  }
}
