import { PassThrough, type Readable } from 'node:stream';
import type { QueryRunner } from 'typeorm';
import { Scope, Mutex } from '../../lifecycle/index.js';
import { dataSourceOf } from '../versions.js';

/** What mysql2's streams emit, beside the events of any stream. */
const MYSQL2_EVENTS = ['fields', 'result'];

/**
 * Sends a transaction's statements to its connection one at a time. A deadlock ends the transaction
 * on the server, and a statement that was already in mysql2's own queue would then be
 * autocommitted.
 */
export class StatementQueue {
  private readonly mutex = new Mutex();
  private readonly inStatement = new Scope<true>();
  private enqueued = 0;
  private lastStream: Readable | undefined;

  constructor(private readonly runner: QueryRunner) {}

  async stream(open: () => Promise<Readable>): Promise<Readable> {
    const opening = this.enqueue(open);
    const place = this.enqueued;
    return this.relay(await opening, () => this.enqueued === place);
  }

  enqueue<T>(send: () => Promise<T>): Promise<T> {
    this.enqueued++;
    // A stream occupies the connection until its last row, and the stream's reader may be waiting
    // for this statement. Resume the stream, or each would wait for the other.
    this.lastStream?.resume();
    if (dataSourceOf(this.runner).subscribers.length === 0) return this.mutex.run(send);
    // TypeORM awaits a statement's subscribers. So a statement that a subscriber sends skips the
    // queue, or each would wait for the other.
    if (this.inStatement.current) return send();
    return this.mutex.run(() => this.inStatement.run(true, send));
  }

  /**
   * Passes rows on with backpressure. Once another statement is waiting for the connection, it
   * buffers the remaining rows in memory instead.
   */
  private relay(source: Readable, isLast: () => boolean): Readable {
    const relayed = new PassThrough({ objectMode: true });
    this.lastStream = source;
    source.on('data', (row) => !relayed.write(row) && isLast() && source.pause());
    for (const event of MYSQL2_EVENTS) {
      source.on(event, (...args: unknown[]) => relayed.emit(event, ...args));
    }
    source.on('end', () => relayed.end()).on('error', (error) => relayed.destroy(error));
    return relayed.on('drain', () => source.resume()).on('close', () => source.destroy());
  }
}
