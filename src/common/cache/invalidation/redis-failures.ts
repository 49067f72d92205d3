import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Outage } from '../../observability/index.js';

const RECONNECT_PATIENCE_MS = 1_000;
const RETRY_MS = 50;

/**
 * Notes each time that a call of the cache's to Redis fails. This instance may then have missed an
 * eviction, or failed to make one, so it must forget what it holds in memory.
 */
@Injectable()
export class RedisFailures {
  /** Lets the log reader tell whether a failure came during its round trip. */
  count = 0;

  private readonly outage = new Outage('The cache');
  private readonly listeners: (() => void)[] = [];
  private isFailing = true;
  /** When the current or latest outage began. */
  private failingSince = -Infinity;

  onFailure(listener: () => void): void {
    this.listeners.push(listener);
  }

  async watch<T>(redisCall: Promise<T>): Promise<T> {
    try {
      return await redisCall;
    } catch (error) {
      this.record(error);
      throw error;
    }
  }

  record(cause: unknown): void {
    if (!this.isFailing) this.failingSince = performance.now();
    this.isFailing = true;
    this.outage.begin(cause);
    this.disconnect();
  }

  /** Has the effect of a failure, without logging one. */
  disconnect(): void {
    this.count++;
    for (const listener of this.listeners) listener();
  }

  recover(): void {
    this.isFailing = false;
    this.outage.end();
  }

  /**
   * A dropped connection is back in a moment, while the other instances go on answering from
   * memory. So a write keeps trying through the first second of an outage, and later fails at once.
   */
  async retryBriefly<T>(call: () => Promise<T>): Promise<T> {
    const startedAt = performance.now();
    for (;;) {
      try {
        return await call();
      } catch (error) {
        const since = Math.min(startedAt, this.failingSince);
        if (performance.now() - since > RECONNECT_PATIENCE_MS) throw error;
        await sleep(RETRY_MS);
      }
    }
  }
}
