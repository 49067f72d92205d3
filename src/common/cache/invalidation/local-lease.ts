import { performance } from 'node:perf_hooks';
import { Injectable } from '@nestjs/common';
import { Deferred } from '../support/deferred.js';
import { RedisFailures } from './redis-failures.js';

/** How long writers wait for an instance that has gone silent. */
export const LOCAL_LEASE_MS = 1_000;
/** The instance stops trusting L1 this much sooner, since two machines' clocks drift apart. */
const DRIFT_MS = 20;
export const TRUSTED_FOR_MS = LOCAL_LEASE_MS - DRIFT_MS;

/**
 * This instance's right to answer from memory. It runs for a second from the start of the last
 * round trip that registered the instance, once the log is applied as far as that trip showed it.
 * So every write that has returned was either applied here, or has waited for the lease to end.
 */
@Injectable()
export class LocalLease {
  /** False at first and after any failure or long silence of Redis, until the outbox has been swept. */
  isConnected = false;

  private until = 0;
  /** Reads that wait for a renewal that has not begun. */
  private waiting: Deferred<void> | undefined;
  /** Reads that wait for a renewal that is under way. */
  private confirming: Deferred<void>[] = [];

  constructor(private readonly failures: RedisFailures) {
    failures.onFailure(() => this.suspend());
  }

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

  /**
   * Call this before the round trip, and call what it returns once the log has been applied.
   * @param failures Their count at the last sweep. After a further one, the lease is not renewed.
   */
  beginRenewal(failures: number): () => void {
    const startedAt = performance.now();
    if (this.waiting) this.confirming.push(this.waiting);
    this.waiting = undefined;
    return () => {
      if (failures !== this.failures.count) return;
      this.isConnected = true;
      this.until = startedAt + TRUSTED_FOR_MS;
      for (const confirmed of this.confirming.splice(0)) confirmed.resolve();
      this.failures.recover();
    };
  }

  /**
   * Sends reads to their loaders until the next renewal. L1 keeps its entries, so the log must
   * still be applied to it.
   */
  suspend(): void {
    this.isConnected = false;
    this.until = 0;
    for (const confirmed of this.confirming.splice(0)) confirmed.resolve();
    this.waiting?.resolve();
    this.waiting = undefined;
  }
}
