import { ExponentialBackoff, handleAll, retry } from 'cockatiel';
import type { Database } from '../database/index.js';
import { PrivateCopies } from '../encoding/index.js';
import { chunks, groupBy } from '../lists/index.js';
import type { Distribution, Metrics, Tally } from '../observability/index.js';
import {
  type Caller,
  type Callers,
  type Fallbacks,
  type Loads,
  overloaded,
  refusalAfterWait,
  type SharedWork,
  shedCounter,
} from '../resilience/index.js';
import { BatchCall } from './batch-call.js';
import { type BatchLimits, batchLimits, type BatchOptions } from './batch-options.js';
import { lookUpIn } from './look-up.js';
import { type Batch, type Partition, Partitions } from './partitions.js';

export type BatchHandler<Item, Value> = (items: Item[]) => Promise<ReadonlyMap<Item, Value>>;

export interface BatcherServices {
  readonly database: Pick<Database, 'inTransaction' | 'withinTransaction' | 'detached'>;
  readonly callers: Callers;
  readonly fallbacks: Fallbacks;
  readonly loads: Loads;
  readonly metrics: Metrics;
  readonly sharedWork: SharedWork;
}

const OVERDUE_CHECK_MS = 100;
const SIZE_BUCKETS = [1, 2, 5, 10, 25, 50, 100, 200, 500, 1000];

/**
 * Turns of the event loop from one batch to the next, under load. Answering its callers takes a
 * while, and what came meanwhile is read in the next turn, and may be served only as that one ends.
 */
const TURNS_BETWEEN_BATCHES = 3;

/** 1 is the end of this turn. */
function afterTurns(turns: number, work: () => void): void {
  setImmediate(() => (turns > 1 ? afterTurns(turns - 1, work) : work()));
}

/** Merges concurrent calls into batches, and gives each caller its own share of the result. */
export class Batcher<Item, Value> {
  private readonly partitions = new Partitions<Item, Value>();
  private readonly limits: BatchLimits;
  private readonly handleWithRetries: BatchHandler<Item, Value>;
  private readonly sizes: Distribution;
  private readonly shed: Tally;
  private waiting = 0;
  private overdueCheck: NodeJS.Timeout | undefined;

  constructor(
    private readonly name: string,
    private readonly handler: BatchHandler<Item, Value>,
    private readonly options: BatchOptions<Item, Value>,
    private readonly services: BatcherServices,
  ) {
    this.limits = batchLimits(options);
    const backoff = new ExponentialBackoff({ initialDelay: 20, maxDelay: 500 });
    const policy = retry(handleAll, { maxAttempts: this.limits.retries, backoff });
    this.handleWithRetries = (items) => policy.execute(() => this.handle(items));

    const { metrics } = services;
    const size = { name: 'batch_size', help: 'Items in each batch.', labels: { batch: name } };
    this.sizes = metrics.histogram(size, SIZE_BUCKETS);
    this.shed = shedCounter(metrics, name);
  }

  /** Not async, which would cost every call two more promises. */
  submit(items: readonly Item[], givenCaller?: Caller, tenant?: string): Promise<Map<Item, Value>> {
    const { database, callers, fallbacks, loads, sharedWork } = this.services;
    if (items.length === 0) return Promise.resolve(new Map<Item, Value>());
    const origin = sharedWork.originIn(tenant);
    // A batch that queued behind itself could wait for ever.
    if (database.inTransaction || origin.batchers?.has(this) || !sharedWork.mayShare(tenant)) {
      return database.withinTransaction(() => this.runAlone(new BatchCall(items, origin)));
    }
    if (this.waiting >= this.limits.maxWaiting || this.wouldWaitInVain(items[0]!, tenant)) {
      this.shed.add();
      return Promise.reject(overloaded(this.name));
    }
    const caller = givenCaller ?? this.options.caller?.(items[0]!) ?? callers.current;
    const call = new BatchCall<Item, Value>(
      items,
      origin,
      caller,
      loads.current,
      fallbacks.current,
    );
    try {
      for (const item of call.items) this.enqueue(item, call);
    } catch (error) {
      // From `partition`. The items already queued would be sent for a call that nobody awaits.
      call.fail(error);
    }
    return call.result;
  }

  /** At its present pace, the queue ahead would outlast `maxWait`: better to say so at once. */
  private wouldWaitInVain(item: Item, tenant: string | undefined): boolean {
    const partition = this.partitions.find(tenant, this.options.partition?.(item));
    if (!partition) return false;
    const { maxSize, concurrency, maxWaitMs } = this.limits;
    const roundsAhead = Math.floor(partition.waiting.size / (maxSize * concurrency));
    return roundsAhead * Math.min(...partition.recentMs) > maxWaitMs;
  }

  /** With no retry and no fallback: an error may have ended the caller's transaction. */
  private async runAlone(call: BatchCall<Item, Value>): Promise<Map<Item, Value>> {
    for (const group of groupBy(call.items, (item) => this.options.partition?.(item)).values()) {
      for (const part of chunks(group, this.limits.maxSize)) {
        const valueOf = lookUpIn(this.name, await this.handle(part), part);
        for (const item of part) call.deliver(item, valueOf(item));
      }
    }
    return call.result;
  }

  private enqueue(item: Item, call: BatchCall<Item, Value>): void {
    const key = this.options.partition?.(item);
    const { tenant } = call.origin;
    const partition = this.partitions.find(tenant, key) ?? this.partitions.add(tenant, key);
    if (!partition.waiting.get(item)?.push(call)) {
      partition.waiting.set(item, [call]);
      this.waiting++;
    }
    this.schedule(partition);
    this.checkOverdueSoon();
  }

  /** Batches in flight may hang, and then no dispatch would come to turn the waiting calls away. */
  private checkOverdueSoon(): void {
    if (this.overdueCheck) return;
    const check = () => {
      this.overdueCheck = undefined;
      for (const { waiting } of this.partitions) this.dropOverdue(waiting);
      if (this.waiting > 0) this.checkOverdueSoon();
    };
    this.overdueCheck = this.services.database.detached(() => setTimeout(check, OVERDUE_CHECK_MS));
    this.overdueCheck.unref();
  }

  private dropOverdue(waiting: Batch<Item, Value>): void {
    for (const [item, calls] of waiting) {
      const wanted = calls.filter((call) => this.isWanted(call));
      if (wanted.length > 0) waiting.set(item, wanted);
      else if (waiting.delete(item)) this.waiting--;
    }
  }

  /** Never before the end of this turn, so that the calls made in it share a batch. */
  private schedule(partition: Partition<Item, Value>, turns = 1): void {
    if (partition.scheduled || partition.inFlight >= this.limits.concurrency) return;
    partition.scheduled = true;
    this.services.database.detached(() => afterTurns(turns, () => this.dispatch(partition)));
  }

  private dispatch(partition: Partition<Item, Value>): void {
    partition.scheduled = false;
    while (partition.waiting.size > 0 && partition.inFlight < this.limits.concurrency) {
      const batch = this.take(partition.waiting);
      if (batch.size === 0) continue;
      partition.inFlight++;
      const sentAt = performance.now();
      void this.send(batch).then(() => {
        partition.recentMs = [partition.recentMs[1], performance.now() - sentAt];
        partition.inFlight--;
        this.schedule(partition, partition.waiting.size > 0 ? TURNS_BETWEEN_BATCHES : 1);
      });
    }
    if (partition.inFlight === 0) this.partitions.remove(partition);
  }

  private take(waiting: Batch<Item, Value>): Batch<Item, Value> {
    const batch: Batch<Item, Value> = new Map();
    for (const [item, calls] of waiting) {
      waiting.delete(item);
      this.waiting--;
      const wanted = calls.filter((call) => this.isWanted(call));
      for (const call of wanted) call.started = true;
      if (wanted.length > 0) batch.set(item, wanted);
      if (batch.size === this.limits.maxSize) break;
    }
    return batch;
  }

  private isWanted(call: BatchCall<Item, Value>): boolean {
    if (call.failed || call.started) return !call.failed;
    const refusal = refusalAfterWait(this.name, call, this.limits.maxWaitMs);
    if (!refusal) return true;
    this.shed.add();
    call.fail(refusal);
    return false;
  }

  private async send(batch: Batch<Item, Value>): Promise<void> {
    const { sharedWork, loads } = this.services;
    this.sizes.observe(batch.size);
    const [items, calls] = [[...batch.keys()], [...batch.values()].flat()];
    try {
      const work = () => this.valuesOf(items);
      const { values, fellBack } = await sharedWork.run(
        calls.map(({ origin }) => origin),
        calls.some(({ load }) => load) ? () => loads.ofBatch(work) : work,
        this,
      );
      if (fellBack) for (const { watch } of calls) if (watch) watch.fellBack = true;
      this.deliver(batch, lookUpIn(this.name, values, items));
    } catch (error) {
      for (const call of calls) call.fail(error);
    }
  }

  private deliver(batch: Batch<Item, Value>, valueOf: (item: Item) => Value | undefined): void {
    const copies = new PrivateCopies<object>();
    const subject = `A result of ${this.name}`;
    for (const [item, calls] of batch) {
      calls.forEach((call, index) => {
        try {
          const value = valueOf(item);
          call.deliver(
            item,
            index === 0 ? copies.for(call, value) : copies.another(value, subject),
          );
        } catch (error) {
          call.fail(error);
        }
      });
    }
  }

  private async valuesOf(items: Item[]) {
    const { fallback } = this.options;
    try {
      // The handler may itself use a fallback, which every one of its callers must hear of.
      const { value, fellBack } = await this.services.fallbacks.watch(() =>
        this.handleWithRetries(items),
      );
      return { values: value, fellBack };
    } catch (error) {
      if (!fallback) throw error;
      return {
        values: new Map(items.map((item) => [item, fallback(item, error)])),
        fellBack: true,
      };
    }
  }

  private async handle(items: Item[]): Promise<ReadonlyMap<Item, Value>> {
    const values = await this.handler([...items]);
    if (typeof (values as Partial<typeof values> | undefined)?.get === 'function') return values;
    throw new TypeError(`${this.name} is @Batched, so it must return a Map from item to value.`);
  }
}
