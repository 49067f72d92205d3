import { inEmptyContext } from '../lifecycle/index.js';
import type { Tally } from '../observability/index.js';
import { refusalAfterWait } from '../resilience/index.js';
import type { BatchCall } from './batch-call.js';
import type { BatchLimits } from './batch-options.js';
import { type Batch, type Partition, Partitions } from './partitions.js';
import { Spellings } from './spellings.js';

const OVERDUE_CHECK_MS = 100;

/** The items that wait for a batch. It turns away calls that have waited too long, or would. */
export class BatchQueue<Item, Value> {
  readonly partitions = new Partitions<Item, Value>();
  private waiting = 0;
  private overdueCheck: NodeJS.Timeout | undefined;

  constructor(
    private readonly name: string,
    private readonly limits: BatchLimits,
    private readonly shed: Tally,
  ) {}

  /** False if the queue is full, or if at its present pace the wait would outlast `maxWait`. */
  admits(tenant: string | undefined, key: unknown): boolean {
    const { maxSize, concurrency, maxWaitMs, maxWaiting } = this.limits;
    const partition = this.partitions.find(tenant, key);
    const roundsAhead = Math.floor((partition?.waiting.size ?? 0) / (maxSize * concurrency));
    const waitMs = partition ? roundsAhead * Math.min(...partition.recentMs) : 0;
    if (this.waiting < maxWaiting && waitMs <= maxWaitMs) return true;
    this.shed.add();
    return false;
  }

  /** Returns the partition that the item has joined. */
  add(item: Item, key: unknown, call: BatchCall<Item, Value>): Partition<Item, Value> {
    const { tenant } = call.origin;
    const partition = this.partitions.find(tenant, key) ?? this.partitions.add(tenant, key);
    if (!partition.waiting.get(item)?.push(call)) {
      partition.waiting.set(item, [call]);
      this.waiting++;
    }
    this.checkOverdueSoon();
    return partition;
  }

  /** The partition's next batch, which is empty if nobody wants its items any more. */
  take({ waiting }: Partition<Item, Value>): Batch<Item, Value> {
    const batch: Batch<Item, Value> = new Map();
    const spellings = new Spellings(() => batch.keys());
    for (const [item, calls] of waiting) {
      // Ending the batch here, instead of skipping the item, keeps the items in their order.
      if (!spellings.admits(item)) break;
      waiting.delete(item);
      this.waiting--;
      const wanted = calls.filter((call) => this.isWanted(call));
      for (const call of wanted) call.started = true;
      if (wanted.length > 0) batch.set(item, wanted);
      if (batch.size === this.limits.maxSize) break;
    }
    return batch;
  }

  /** Running batches may hang, and then no `take` would come to turn the waiting calls away. */
  private checkOverdueSoon(): void {
    if (this.overdueCheck) return;
    const check = () => {
      this.overdueCheck = undefined;
      for (const { waiting } of this.partitions) this.dropOverdue(waiting);
      if (this.waiting > 0) this.checkOverdueSoon();
    };
    this.overdueCheck = inEmptyContext(() => setTimeout(check, OVERDUE_CHECK_MS).unref());
  }

  private dropOverdue(waiting: Batch<Item, Value>): void {
    for (const [item, calls] of waiting) {
      const wanted = calls.filter((call) => this.isWanted(call));
      if (wanted.length > 0) waiting.set(item, wanted);
      else if (waiting.delete(item)) this.waiting--;
    }
  }

  private isWanted(call: BatchCall<Item, Value>): boolean {
    if (call.failed || call.started) return !call.failed;
    const refusal = refusalAfterWait(this.name, call, this.limits.maxWaitMs);
    if (!refusal) return true;
    this.shed.add();
    call.fail(refusal);
    return false;
  }
}
