import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../database/index.js';
import { chunks } from '../lists/index.js';
import { Metrics, type Tally } from '../observability/index.js';
import { UnavailableError } from '../resilience/index.js';
import { Calendar } from './calendar.js';
import { ALL_TIME, boardOf, countCell, visitorCell } from './cells.js';
import { type Counter, type CounterKey, keyText } from './counter.js';
import { Flusher } from './flusher.js';
import { Intake } from './intake.js';
import { type Ranked, RedisReads, totalsUnknown } from './store/redis-reads.js';
import { Writers } from './writers.js';

export interface TopOptions {
  /** `day` is today, in the app's time zone. Default: `all`. */
  readonly period?: 'day' | 'all';
  /** Default: 10. At most 1,000. */
  readonly limit?: number;
}

const MAX_KEYS = 1_000;
const MAX_AMOUNT = 1e9;

/**
 * Totals that take any rate of increments and lose none that they acknowledged. A read that
 * cannot be right, as while Redis is away or being seeded, throws `UnavailableError`.
 */
@Injectable()
export class Counters {
  private readonly increments = new Map<string, Tally>();

  constructor(
    private readonly intake: Intake,
    private readonly flusher: Flusher,
    private readonly writers: Writers,
    private readonly redis: RedisReads,
    private readonly calendar: Calendar,
    private readonly database: DatabaseAdapter,
    private readonly metrics: Metrics,
  ) {}

  /**
   * Resolves once the increment is in the local log, or for an `exact` counter in Redis too.
   * Inside a transaction it is made after the commit, and not at all after a rollback.
   */
  add(counter: Counter, key: CounterKey, amount = 1): Promise<void> {
    return this.count(counter, key, amount);
  }

  /** Adds one, as `add` does, and notes who it was for `visitors`. */
  addVisit(counter: Counter, key: CounterKey, visitor: string | number): Promise<void> {
    return this.count(counter, key, 1, String(visitor));
  }

  async total(counter: Counter, key: CounterKey): Promise<number> {
    return (await this.totals(counter, [key])).get(key) ?? 0;
  }

  async totals<Key extends CounterKey>(
    counter: Counter,
    keys: readonly Key[],
  ): Promise<Map<Key, number>> {
    const board = boardOf(counter.name, ALL_TIME);
    const pieces = chunks(keys.map(keyText), MAX_KEYS);
    const totals = (
      await Promise.all(pieces.map((some) => this.reads().totals(board, some)))
    ).flat();
    return new Map(keys.map((key, index) => [key, totals[index] ?? 0]));
  }

  /** How many different visitors the key has had, with a standard error of 0.81%. */
  async visitors(counter: Counter, key: CounterKey): Promise<number> {
    return this.reads().visitors(counter.name, keyText(key));
  }

  /** The keys with the highest totals, highest first. */
  async top(counter: Counter, { period = 'all', limit = 10 }: TopOptions = {}): Promise<Ranked[]> {
    if (!counter.ranked) {
      throw new TypeError(`To rank the counter "${counter.name}", define it with ranked: true.`);
    }
    if (!Number.isInteger(limit) || limit < 1 || limit > MAX_KEYS) {
      throw new RangeError(`A ranking's limit is a whole number from 1 to ${MAX_KEYS}.`);
    }
    const board = boardOf(counter.name, period === 'day' ? this.calendar.today() : ALL_TIME);
    return this.reads().top(board, limit);
  }

  private async count(counter: Counter, key: CounterKey, amount: number, visitorId?: string) {
    if (!Number.isInteger(amount) || Math.abs(amount) > MAX_AMOUNT) {
      throw new RangeError(`An amount is a whole number within ±${MAX_AMOUNT}, not ${amount}.`);
    }
    const { name, ranked, exact } = counter;
    const text = keyText(key);
    const cell = countCell(name, ranked ? this.calendar.today() : '', text);
    const visitor = visitorId === undefined ? undefined : visitorCell(name, visitorId, text);
    const increments = this.increments.get(name) ?? this.firstUse(name);

    if (this.database.inTransaction) {
      return this.database.afterCommit(async () => {
        const writer = await this.intake.add(cell, amount, visitor);
        increments.add();
        // The commit stands whatever Redis does, and the log will bring it there.
        if (exact) await this.flusher.show(writer);
      });
    }
    const writer = await this.intake.add(cell, amount, visitor);
    increments.add();
    if (exact && !(await this.flusher.show(writer))) {
      throw new UnavailableError('unavailable', 'The count is recorded, but does not show yet.');
    }
  }

  private firstUse(counter: string): Tally {
    this.flusher.start();
    const increments = this.metrics.counter({
      name: 'counter_increments_total',
      help: 'Increments written to the counter log.',
      labels: { counter },
    });
    this.increments.set(counter, increments);
    return increments;
  }

  private reads(): RedisReads {
    this.flusher.start();
    if (this.writers.isBehind) throw totalsUnknown();
    return this.redis;
  }
}
