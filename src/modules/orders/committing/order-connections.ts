import { Injectable } from '@nestjs/common';
import { Database, InBackground } from '../../../common/database/index.js';
import { Mutex, Settings } from '../../../common/lifecycle/index.js';
import { Metrics } from '../../../common/observability/index.js';
import { Bulkhead, Callers } from '../../../common/resilience/index.js';

/** The connections that one or more group commits may use. */
export interface ConnectionShare {
  readonly run: <T>(work: () => Promise<T>) => Promise<T>;
  /** Limits the batches that wait for a row lock, so that connections are left for the others. */
  readonly lockWaits: Bulkhead;
  /**
   * Makes the group commits' shared queues alternate. Orders and their payments need the same stock
   * rows, so batches that ran side by side would each be split in two by the other's locks.
   */
  readonly sharedQueues: Mutex;
}

/** The same as for a connection of the pool itself. */
const QUEUE = { maxWaiting: 1_000, maxWaitMs: 2_000 };
const LOCK_WAIT_QUEUE = { maxWaiting: 1_000, maxWaitMs: 100, hasFallback: true };
const BACKGROUND_LOCK_WAITS = 2;

/**
 * Keeps orders to a part of the pool: half for writes, and a quarter for reads. So other routes
 * still get connections while the orders' tables are locked, as by an ALTER TABLE.
 */
@Injectable()
export class OrderConnections {
  readonly forRequests: ConnectionShare;
  readonly forSweeps: ConnectionShare;
  private readonly reads: Bulkhead;

  constructor(
    private readonly database: Database,
    private readonly callers: Callers,
    { guardedPoolSize = 0 }: Settings,
    metrics: Metrics,
  ) {
    const part = (divisor: number) => Math.max(1, Math.floor(guardedPoolSize / divisor));
    const lockWaits = (name: string, maxRunning: number) =>
      new Bulkhead({ name, maxRunning, ...LOCK_WAIT_QUEUE }, metrics);
    const writes = new Bulkhead({ name: 'order-writes', maxRunning: part(2), ...QUEUE }, metrics);
    this.reads = new Bulkhead({ name: 'order-reads', maxRunning: part(4), ...QUEUE }, metrics);
    this.forRequests = {
      run: (work) => writes.run(work),
      // In a very small pool no batch waits, and orders for a locked row keep trying instead.
      lockWaits: lockWaits('order-lock-waits', Math.min(part(4), part(2) - 1)),
      sharedQueues: new Mutex(),
    };
    this.forSweeps = {
      run: (work) => this.inBackground(work),
      lockWaits: lockWaits('expiry-lock-waits', BACKGROUND_LOCK_WAITS),
      sharedQueues: new Mutex(),
    };
  }

  read<T>(work: () => Promise<T>): Promise<T> {
    return this.database.inTransaction ? work() : this.reads.run(work, this.callers.current);
  }

  @InBackground()
  private async inBackground<T>(work: () => Promise<T>): Promise<T> {
    return work();
  }
}
