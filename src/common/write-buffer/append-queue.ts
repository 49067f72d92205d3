import { Pacer } from '../lifecycle/index.js';
import { outsideTrace } from '../tracing/index.js';
import type { Entry } from './entry.js';

const MAX_BATCH = 500;
/** Up to this many waiting appends go in one batch, since splitting them would not pay. */
const SMALL_BATCH = 32;
/** Keeps a batch of large items well inside a command's time limit. */
const MAX_BATCH_BYTES = 1024 * 1024;

interface Call<Result> {
  readonly entry: Entry;
  readonly resolve: (result: Result) => void;
}

/**
 * Gathers one shard's appends into batches, and sends one batch at a time. It does not use
 * `Batcher`, which enables an AsyncLocalStorage during each batch and so slows every promise in the
 * process. Under load, a batch of appends is nearly always in flight.
 */
export class AppendQueue<Result> {
  private readonly waiting: Call<Result>[] = [];
  private readonly pacer = new Pacer();
  private isBusy = false;

  /** @param send Must never reject, and must return one result for each entry, in order. */
  constructor(private readonly send: (entries: Entry[]) => Promise<Result[]>) {}

  get length(): number {
    return this.waiting.length;
  }

  push(entry: Entry): Promise<Result> {
    return new Promise((resolve) => {
      this.waiting.push({ entry, resolve });
      this.schedule();
    });
  }

  private schedule(): void {
    if (this.isBusy) return;
    this.isBusy = true;
    const isFull = () => this.waiting.length >= SMALL_BATCH;
    this.pacer.schedule(
      outsideTrace(() => void this.sendAll()),
      isFull,
    );
  }

  /**
   * The first batch takes only half of a long queue, and each batch is sent before the previous
   * batch's callers resume. So Redis works on one half while this process answers the other half's
   * requests, and neither sits idle.
   */
  private async sendAll(): Promise<void> {
    let calls = this.take(Math.max(SMALL_BATCH, this.waiting.length / 2));
    while (calls.length > 0) {
      const results = await this.send(calls.map(({ entry }) => entry));
      calls.forEach(({ resolve }, index) => resolve(results[index]!));
      calls = this.take(MAX_BATCH);
    }
    this.isBusy = false;
  }

  private take(wanted: number): Call<Result>[] {
    const most = Math.min(wanted, MAX_BATCH);
    let bytes = 0;
    const end = this.waiting.findIndex(
      ({ entry }, index) => index >= most || (bytes += entry.body.length) > MAX_BATCH_BYTES,
    );
    return this.waiting.splice(0, end < 0 ? this.waiting.length : end);
  }
}
