import { Pacer } from '../lifecycle/index.js';
import type { Distribution, Metrics } from '../observability/index.js';
import { type Caller, type Callers, overloaded, shedCounter } from '../resilience/index.js';
import type { TransactionContext } from '../transactions/index.js';
import { BatchCall } from './batch-call.js';
import { type BatchLimits, batchLimits, type BatchOptions } from './batch-options.js';
import { BatchQueue } from './batch-queue.js';
import { type BatchHandler, BatchRunner, type RunnerServices } from './batch-runner.js';
import type { Partition } from './partitions.js';
import { noPause, pauseAfterBatch, type Wait } from './waits.js';

export interface BatcherServices extends RunnerServices {
  readonly transactions: Pick<TransactionContext, 'isOpen' | 'within' | 'detached'>;
  readonly callers: Callers;
  readonly metrics: Metrics;
}

export interface BatcherOptions<Item, Value> extends BatchOptions<Item, Value> {
  /**
   * Calls `dispatch` once the partition may send. Until then its items stay in the queue, and more
   * can join them. `dispatch` resolves when the batches that it sent have ended.
   */
  readonly gate?: (partition: unknown, dispatch: () => Promise<unknown>) => unknown;
}

const SIZE_BUCKETS = [1, 2, 5, 10, 25, 50, 100, 200, 500, 1000];

/** Merges concurrent calls into batches, and decides when each batch is sent. */
export class Batcher<Item, Value> {
  private readonly queue: BatchQueue<Item, Value>;
  private readonly runner: BatchRunner<Item, Value>;
  private readonly limits: BatchLimits;
  private readonly sizes: Distribution;
  private readonly pacer = new Pacer();

  constructor(
    private readonly name: string,
    handler: BatchHandler<Item, Value>,
    private readonly options: BatcherOptions<Item, Value>,
    private readonly services: BatcherServices,
  ) {
    const { metrics } = services;
    this.limits = batchLimits(options);
    this.queue = new BatchQueue(name, this.limits, shedCounter(metrics, name));
    this.runner = new BatchRunner(name, handler, options, services);
    const size = { name: 'batch_size', help: 'Items in each batch.', labels: { batch: name } };
    this.sizes = metrics.histogram(size, SIZE_BUCKETS);
  }

  /** Not async, which would cost every call two more promises. */
  submit(items: readonly Item[], givenCaller?: Caller, tenant?: string): Promise<Map<Item, Value>> {
    const { queue, runner, options } = this;
    const { transactions, callers, fallbacks, loads, sharedWork } = this.services;
    if (items.length === 0) return Promise.resolve(new Map<Item, Value>());
    const origin = sharedWork.originIn(tenant);
    // A call from one of this batcher's own batches could wait for ever behind that batch.
    if (transactions.isOpen || origin.batchers?.has(runner) || !sharedWork.mayShare(tenant)) {
      return transactions.within(() => runner.runAlone(new BatchCall(items, origin)));
    }
    if (!queue.admits(tenant, options.partition?.(items[0]!))) {
      return Promise.reject(overloaded(this.name));
    }
    const caller = givenCaller ?? options.caller?.(items[0]!) ?? callers.current;
    const call = new BatchCall<Item, Value>(
      items,
      origin,
      caller,
      loads.current,
      fallbacks.current,
    );
    try {
      for (const item of call.items)
        this.schedule(queue.add(item, options.partition?.(item), call));
    } catch (error) {
      // `partition` threw. Failing the call keeps its items that are queued already from being sent.
      call.fail(error);
    }
    return call.result;
  }

  /**
   * Dispatches no earlier than the end of the current turn, so that the calls made in it share a
   * batch, and later if the process is busy.
   */
  private schedule(partition: Partition<Item, Value>, wait: Wait = noPause): void {
    if (partition.scheduled || partition.inFlight >= this.limits.concurrency) return;
    partition.scheduled = true;
    const isFull = () => partition.waiting.size >= this.limits.maxSize;
    const send = () => this.passGate(partition);
    this.services.transactions.detached(() => wait(() => this.pacer.schedule(send, isFull)));
  }

  private passGate(partition: Partition<Item, Value>): void {
    const { gate } = this.options;
    if (gate) gate(partition.key, () => Promise.all(this.dispatch(partition)));
    else void this.dispatch(partition);
  }

  private dispatch(partition: Partition<Item, Value>): Promise<void>[] {
    partition.scheduled = false;
    const sent: Promise<void>[] = [];
    while (partition.waiting.size > 0 && partition.inFlight < this.limits.concurrency) {
      const batch = this.queue.take(partition);
      if (batch.size === 0) continue;
      partition.inFlight++;
      this.sizes.observe(batch.size);
      const sentAt = performance.now();
      const ended = this.runner.run(batch);
      sent.push(ended.then(() => this.afterBatch(partition, performance.now() - sentAt)));
    }
    this.removeIfIdle(partition);
    return sent;
  }

  private afterBatch(partition: Partition<Item, Value>, tookMs: number): void {
    partition.recentMs = [partition.recentMs[1], tookMs];
    partition.inFlight--;
    const waiting = partition.waiting.size;
    if (waiting === 0) this.removeIfIdle(partition);
    else this.schedule(partition, pauseAfterBatch(tookMs, waiting >= this.limits.maxSize));
  }

  private removeIfIdle(partition: Partition<Item, Value>): void {
    if (partition.inFlight === 0 && !partition.scheduled) this.queue.partitions.remove(partition);
  }
}
