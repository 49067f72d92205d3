import { performance } from 'node:perf_hooks';
import { Injectable } from '@nestjs/common';
import { Outage } from '../../observability/index.js';
import { Deferred } from '../support/deferred.js';

/** How long writers wait for an instance that has gone silent. */
export const LOCAL_LEASE_MS = 1_000;
/** The instance lets go a little sooner, since two machines' clocks never run quite alike. */
const DRIFT_MS = 20;

/**
 * This instance's right to answer from memory. It runs for a second from the start of the last
 * round trip that registered the instance, once the log is applied as far as that trip showed it.
 * So every write that has returned was either applied here, or has waited the lease out.
 */
@Injectable()
export class LocalLease {
  /** False at first and after any failure of Redis, until the outbox has been swept. */
  isConnected = false;
  /** Counts failures, so that a renewal can tell whether one came in between. */
  losses = 0;
  /** When the instance last stopped being connected. */
  lostAt = -Infinity;
  /** Whatever other programs wrote to MySQL before this moment has been evicted here. */
  binlogAppliedAt = -Infinity;

  private readonly outage = new Outage('The cache');
  private readonly lossListeners: (() => void)[] = [];
  private until = 0;
  private waiting: Deferred<void> | undefined;
  private confirming: Deferred<void> | undefined;

  get isAwaited(): boolean {
    return this.waiting !== undefined;
  }

  covers(moment: number): boolean {
    return moment < this.until;
  }

  /** Resolves once a round trip that begins after this call has shown the log applied, or failed. */
  confirmed(): Promise<void> {
    return (this.waiting ??= new Deferred()).promise;
  }

  /** Call this before the round trip, and what it returns once the log has been applied. */
  beginRenewal(losses: number): () => void {
    const startedAt = performance.now();
    this.confirming = this.waiting;
    this.waiting = undefined;
    return () => {
      if (losses !== this.losses) return;
      this.isConnected = true;
      this.until = startedAt + LOCAL_LEASE_MS - DRIFT_MS;
      this.confirming?.resolve();
      this.outage.end();
    };
  }

  onLoss(listener: () => void): void {
    this.lossListeners.push(listener);
  }

  async lostIfFails<T>(redisCall: Promise<T>): Promise<T> {
    try {
      return await redisCall;
    } catch (error) {
      this.lose(error);
      throw error;
    }
  }

  lose(cause: unknown): void {
    if (this.isConnected) this.lostAt = performance.now();
    this.outage.begin(cause);
    this.surrender();
  }

  surrender(): void {
    this.losses++;
    this.isConnected = false;
    this.until = 0;
    for (const listener of this.lossListeners) listener();
    this.confirming?.resolve();
    this.waiting?.resolve();
    this.waiting = undefined;
  }
}
