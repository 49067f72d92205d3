import { PassThrough, type Readable } from 'node:stream';
import type { QueryRunner } from 'typeorm';
import { Scope, Mutex } from '../../lifecycle/index.js';
import { dataSourceOf } from '../versions.js';

/** What mysql2's streams emit, beside the events of any stream. */
const MYSQL2_EVENTS = ['fields', 'result'];

/**
 * Hands a connection its statements one at a time. A deadlock ends the transaction on the server,
 * and a statement that the driver had queued behind it would commit alone.
 */
export class StatementQueue {
  private readonly mutex = new Mutex();
  private readonly inStatement = new Scope<true>();
  private taken = 0;
  private lastStream: Readable | undefined;

  constructor(private readonly runner: QueryRunner) {}

  async stream(open: () => Promise<Readable>): Promise<Readable> {
    const opening = this.take(open);
    const place = this.taken;
    return this.relay(await opening, () => this.taken === place);
  }

  take<T>(send: () => Promise<T>): Promise<T> {
    this.taken++;
    // A stream holds the connection to its end, and its reader may be waiting for this statement.
    this.lastStream?.resume();
    if (dataSourceOf(this.runner).subscribers.length === 0) return this.mutex.run(send);
    // A statement waits for its subscribers, so one of theirs must not wait for it.
    if (this.inStatement.current) return send();
    return this.mutex.run(() => this.inStatement.run(true, send));
  }

  /** At the reader's pace until a statement needs the connection, and from then on into memory. */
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
