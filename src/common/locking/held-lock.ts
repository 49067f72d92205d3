import { UnavailableError } from '../resilience/index.js';
import type { Grant } from './quorum.js';

/**
 * Renews a lock until it is released, and aborts its signal when it is lost. Redlock's `using()`
 * is not used: with Redis away it retries in a loop that never yields, and aborts late.
 */
export class HeldLock {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private readonly renewals: NodeJS.Timeout;
  private expiry: NodeJS.Timeout;
  private renewing: Promise<void> | undefined;

  constructor(
    private grant: Grant,
    ttlMs: number,
  ) {
    this.expiry = this.loseAtExpiry();
    this.renewals = setInterval(() => {
      this.renewing ??= this.renew().finally(() => (this.renewing = undefined));
    }, ttlMs / 4).unref();
  }

  async release(): Promise<void> {
    clearInterval(this.renewals);
    await this.renewing;
    clearTimeout(this.expiry);
    await this.grant.release();
  }

  private async renew(): Promise<void> {
    // With the masters away, the lock is still ours until it expires.
    const renewed = await this.grant.extend().catch(() => this.grant);
    if (!renewed) return this.lose();
    this.grant = renewed;
    clearTimeout(this.expiry);
    this.expiry = this.loseAtExpiry();
  }

  private loseAtExpiry(): NodeJS.Timeout {
    return setTimeout(() => this.lose(), this.grant.expiresAt - Date.now()).unref();
  }

  private lose(): void {
    clearInterval(this.renewals);
    this.controller.abort(
      new UnavailableError('unavailable', 'A lock was lost while it was held.'),
    );
  }
}
