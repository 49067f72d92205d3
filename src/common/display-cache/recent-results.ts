import { performance } from 'node:perf_hooks';

/** Beyond this, a period keeps no more. Results that are asked for often have come by then. */
export const MAX_BYTES_PER_PERIOD = 8 * 1024 * 1024;

/** The results of work that began within one short period. They are all dropped together. */
export class Period<Key, Value> {
  private readonly results = new Map<Key, Value>();
  private bytes = 0;

  constructor(
    readonly endsAt: number,
    readonly version: number,
  ) {}

  get(key: Key): Value | undefined {
    return this.results.get(key);
  }

  /** @param bytes No less than the memory that the key and the value take. */
  keep(key: Key, value: Value, bytes: number): void {
    if (this.bytes + bytes > MAX_BYTES_PER_PERIOD || this.results.has(key)) return;
    this.bytes += bytes;
    this.results.set(key, value);
  }

  /** Frees the results, since slow work would otherwise keep many past periods in memory. */
  end(): void {
    this.results.clear();
    this.bytes = Infinity;
  }
}

/**
 * Keeps results in this process for a moment. Take the `current` period before the work begins, and
 * keep the result in that same period. No result is then older than `keepForMs`, however long the
 * work took, and a result that an eviction has overtaken goes into a period that nobody reads.
 */
export class RecentResults<Key, Value> {
  private period: Period<Key, Value> | undefined;

  /**
   * @param versionAt Returns a number that changes whenever the results must be dropped, or
   * `undefined` if memory may not answer this caller.
   */
  constructor(
    private readonly keepForMs: number,
    private readonly versionAt: (now: number) => number | undefined,
  ) {}

  current(): Period<Key, Value> | undefined {
    const now = performance.now();
    const version = this.versionAt(now);
    if (version === undefined) return undefined;
    if (this.period?.version !== version || now >= this.period.endsAt) {
      this.period?.end();
      this.period = new Period(now + this.keepForMs, version);
    }
    return this.period;
  }
}
