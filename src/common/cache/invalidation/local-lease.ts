import { performance } from 'node:perf_hooks';
import { Injectable } from '@nestjs/common';
import { Outage } from '../../observability/index.js';
import { Deferred } from '../support/deferred.js';

/** How long writers wait for an instance that has gone silent. */
export const LOCAL_LEASE_MS = 1_000;
/** The instance lets go a little sooner, since two machines' clocks never run quite alike. */
const DRIFT_MS = 20;
export const TRUSTED_FOR_MS = LOCAL_LEASE_MS - DRIFT_MS;

/**
 * This instance's right to answer from memory. It runs for a second from the start of the last
 * round trip that registered the instance, once the log is applied as far as that trip showed it.
 * So every write that has returned was either applied here, or has waited the lease out.
 */
@Injectable()
export class LocalLease {
  /** False at first and after any failure or long silence of Redis, until the outbox has been swept. */
  isConnected = false;
  /** Counts failures, so that a renewal can tell whether one came in between. */
  losses = 0;
  /** When Redis first failed, since the last renewal. */
  lostAt = -Infinity;
  /** Whatever other programs wrote to MySQL before this moment has been evicted here. */
  binlogAppliedAt = -Infinity;

  private readonly outage = new Outage('The cache');
  private readonly lossListeners: (() => void)[] = [];
  private isLost = true;
  private until = 0;
  private waiting: Deferred<void> | undefined;
  private confirming: Deferred<void>[] = [];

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
    if (this.waiting) this.confirming.push(this.waiting);
    this.waiting = undefined;
    return () => {
      if (losses !== this.losses) return;
      this.isConnected = true;
      this.isLost = false;
      this.until = startedAt + TRUSTED_FOR_MS;
      for (const confirmed of this.confirming.splice(0)) confirmed.resolve();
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
    if (!this.isLost) this.lostAt = performance.now();
    this.isLost = true;
    this.outage.begin(cause);
    this.surrender();
  }

  surrender(): void {
    this.losses++;
    this.suspend();
    for (const listener of this.lossListeners) listener();
  }

  /** Sends reads to MySQL until the next renewal. L1 is kept, so the log must go on being applied. */
  suspend(): void {
    this.isConnected = false;
    this.until = 0;
    for (const confirmed of this.confirming.splice(0)) confirmed.resolve();
    this.waiting?.resolve();
    this.waiting = undefined;
  }
}
