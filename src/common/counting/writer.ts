import type { Entry } from './cells.js';
import type { CounterLog } from './log/counter-log.js';
import type { Ledger } from './log/ledger.js';
import { writerOf } from './log/log-directory.js';
import { MAX_FLUSH_ENTRIES, type RedisFlushes } from './store/redis-flushes.js';

/** The most cells that are kept open, and the most entries that wait for a checkpoint. */
const MAX_HELD = 250_000;

/** One numbered series of flushes: this instance's own, or one that it finishes for another. */
export class Writer {
  readonly id: string;
  readonly ledger: Ledger;
  /** Whether MySQL and Redis both know this writer, as far as it can tell. */
  hasJoined = false;
  checkpointedAt = -Infinity;
  /** The number of its last flush in Redis, when Redis last said. */
  taken = 0;
  private openSince = Infinity;
  private sealedSince = Infinity;

  constructor(
    readonly log: CounterLog,
    private readonly redis: RedisFlushes,
  ) {
    this.id = writerOf(log.folder);
    this.ledger = log.ledger;
    if (this.ledger.isEmpty) return;
    // Before the servers are asked: after a power cut they may have these under the next number.
    this.openSince = performance.now();
    this.seal();
  }

  /** When the oldest increment that Redis lacks was logged. Infinity if there is none. */
  get behindSince(): number {
    return Math.min(this.openSince, this.sealedSince);
  }

  hasRoomFor(cell: string): boolean {
    return this.ledger.open.size < MAX_HELD || this.ledger.open.has(cell);
  }

  add(entries: readonly Entry[]): void {
    this.log.append({ add: entries });
    this.openSince = Math.min(this.openSince, performance.now());
  }

  /**
   * Sends what Redis lacks. Nothing is sealed while older flushes wait, so in an outage increments
   * go on adding up in the same cells. With nothing to send it still asks, and so notices a wipe.
   */
  async flush(): Promise<void> {
    const { ledger } = this;
    const canSeal = () => this.hasJoined && ledger.open.size > 0 && ledger.sealedEntries < MAX_HELD;
    try {
      if (this.taken < ledger.last) await this.send({ isLast: !canSeal() });
      if (canSeal()) this.seal();
    } finally {
      // Also when the disk is full, so that a wiped Redis is still noticed and seeded.
      await this.send({ isLast: true });
    }
  }

  private seal(): void {
    this.log.append({ seal: MAX_FLUSH_ENTRIES });
    this.sealedSince = this.behindSince;
    this.openSince = Infinity;
  }

  /** Sends flushes until Redis has them all, going back to wherever Redis says that it is. */
  private async send({ isLast }: { isLast: boolean }): Promise<void> {
    const { ledger } = this;
    while (this.hasJoined) {
      const { covered, last } = ledger;
      const number = Math.max(this.taken, covered) + 1;
      const entries = ledger.flush(number);
      const flush = entries && { number, entries };
      const taken = await this.redis.send(this.id, flush, isLast ? last : last + 1);
      if (taken === null || taken < covered) {
        this.hasJoined = false;
        return;
      }
      this.taken = taken;
      if (taken >= last) {
        this.sealedSince = Infinity;
        return;
      }
    }
  }
}
