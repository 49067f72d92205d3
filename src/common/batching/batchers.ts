import { Injectable } from '@nestjs/common';
import { Metrics } from '../observability/index.js';
import { Callers, Fallbacks, Loads, SharedWork } from '../resilience/index.js';
import { TransactionContext } from '../transactions/index.js';
import type { BatchHandler } from './batch-runner.js';
import { Batcher, type BatcherOptions, type BatcherServices } from './batcher.js';

/** Makes batchers, for `@Batched` and for patterns that batch without a decorator. */
@Injectable()
export class Batchers {
  private readonly services: BatcherServices;

  constructor(
    transactions: TransactionContext,
    callers: Callers,
    fallbacks: Fallbacks,
    loads: Loads,
    metrics: Metrics,
    sharedWork: SharedWork,
  ) {
    this.services = { transactions, callers, fallbacks, loads, metrics, sharedWork };
  }

  get tenant(): string | undefined {
    return this.services.sharedWork.tenant;
  }

  create<Item, Value>(
    name: string,
    handler: BatchHandler<Item, Value>,
    options: BatcherOptions<Item, Value> = {},
  ): Batcher<Item, Value> {
    return new Batcher(name, handler, options, this.services);
  }
}
