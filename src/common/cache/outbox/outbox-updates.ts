import { inEmptyContext, perTurn } from '../../lifecycle/index.js';
import { chunks } from '../../lists/index.js';
import type { RedisConnection } from '../../redis/index.js';
import { UPDATE } from './outbox-scripts.js';

/** How far ahead a provisional entry is due. With the sweep that follows, it must fit in 2 s. */
const PUT_OFF_MS = 1_000;
const RENEWAL_MS = 250;
const UPDATES_PER_SCRIPT = 500;
const REMOVED = '';

/** The milliseconds until an entry is due, or its removal. */
type Update = number | typeof REMOVED;

/**
 * This instance's changes to the outbox in Redis. Each is kept until Redis has taken it, and
 * they are sent in order, so a write's provisional entry goes only after its second delete is in.
 */
export class OutboxUpdates {
  /** Rejects if Redis did not take the changes, which are then sent again later. */
  readonly flush: () => Promise<void>;
  /** The provisional entries of writes that are running, each with the number of those writes. */
  private readonly held = new Map<string, number>();
  private readonly unsent = new Map<string, Update>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly redis: RedisConnection,
    private readonly key: string,
    private readonly stopped: AbortSignal,
  ) {
    const sendAtEndOfTurn = perTurn(() => this.send());
    this.flush = () => sendAtEndOfTurn([]);
  }

  get heldCount(): number {
    return this.held.size;
  }

  get backlog(): number {
    return this.unsent.size;
  }

  add(entries: readonly string[], delayMs: number): void {
    this.queue(entries, delayMs);
  }

  /** Keeps putting the entries off until they are released, or this process dies. */
  hold(entries: readonly string[]): void {
    for (const entry of entries) {
      const holders = this.held.get(entry) ?? 0;
      this.held.set(entry, holders + 1);
      if (holders === 0) this.queue([entry], PUT_OFF_MS);
    }
  }

  release(entries: readonly string[]): void {
    for (const entry of entries) {
      const holders = this.held.get(entry)! - 1;
      if (holders > 0) this.held.set(entry, holders);
      else if (this.held.delete(entry)) this.queue([entry], REMOVED);
    }
  }

  /** Forgets what Redis has not taken, and returns the entries concerned. */
  takeBacklog(): string[] {
    const entries = [...this.unsent.keys()];
    this.unsent.clear();
    return entries;
  }

  private queue(entries: Iterable<string>, update: Update): void {
    for (const entry of entries) {
      // Deleted first, since a Map would keep the entry's earlier place in the order.
      this.unsent.delete(entry);
      this.unsent.set(entry, update);
    }
    // Not a periodic task, since writes also run while the app starts and while it shuts down.
    this.timer ??= inEmptyContext(() => setTimeout(() => this.renew(), RENEWAL_MS).unref());
  }

  private renew(): void {
    this.timer = undefined;
    if (this.stopped.aborted || this.held.size + this.unsent.size === 0) return;
    this.queue(this.held.keys(), PUT_OFF_MS);
    this.flush().catch(() => {});
  }

  private async send(): Promise<void> {
    for (const updates of chunks([...this.unsent], UPDATES_PER_SCRIPT)) {
      await this.redis.script(UPDATE, [this.key], updates.flat());
      for (const [entry, update] of updates) {
        if (this.unsent.get(entry) === update) this.unsent.delete(entry);
      }
    }
  }
}
