import { performance } from 'node:perf_hooks';

/** In a process that is never idle, a sender's batches leave this far apart. */
export const BATCH_INTERVAL_MS = 25;

/** How many I/O events the event loop has handled. */
const ioEvents = () => performance.nodeTiming.uvMetricsInfo.events;

/**
 * Decides when one sender's next batch leaves. A round trip costs the process as much as many items
 * do, so a busy process gets more done with fewer and larger batches. A batch therefore waits while
 * other I/O keeps the event loop busy, and leaves as soon as there is nothing else to do.
 */
export class Pacer {
  private sentAt = -Infinity;

  /**
   * Calls `send` at the end of the first turn of the event loop in which no I/O arrived, the batch
   * `isFull`, or the interval since the last batch has passed.
   */
  schedule(send: () => void, isFull: () => boolean): void {
    const dueAt = this.sentAt + BATCH_INTERVAL_MS;
    const endOfTurn = (eventsBefore: number) => {
      const [now, events] = [performance.now(), ioEvents()];
      if (events > eventsBefore && now < dueAt && !isFull()) {
        return void setImmediate(endOfTurn, events);
      }
      this.sentAt = now;
      send();
    };
    setImmediate(endOfTurn, ioEvents());
  }
}
