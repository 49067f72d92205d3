import { setTimeout as sleep } from 'node:timers/promises';
import { withTimeout } from '../../lifecycle/index.js';
import type { Sweeper } from '../outbox/sweeper.js';
import { type LocalLease, TRUSTED_FOR_MS } from './local-lease.js';

/** A reply that takes longer than this was delayed by Redis or the network. */
const LATE_MS = 250;
/** How long reads wait for a sweep before they go to their loaders. */
const PATIENCE_MS = 250;

interface Sweep {
  readonly done: Promise<void>;
  /** If false, the lease is renewed even if the sweep fails or is slow. */
  readonly isRequired: boolean;
}

/**
 * Decides when the outbox must be swept before the L1 lease is renewed.
 *
 * A writer that gets no answer from Redis for a second returns, and its eviction is then only in
 * the outbox. If Redis was silent for that second, every instance's lease has expired too. So an
 * instance whose lease has expired sweeps the outbox before it trusts the cache again.
 *
 * A lease also expires when this process stalls. If no reply from Redis was late, the sweep is
 * attempted but not required. Otherwise one long pause would turn the cache off for as long as
 * MySQL is down or overloaded.
 */
export class CatchUp {
  private sweep: Sweep | undefined;
  private hasJustSwept = false;
  private redisWasLate = false;
  /**
   * When the lease expires. If the next round trip ends later, a writer may have given up on Redis
   * meanwhile.
   */
  private dueAt = 0;

  constructor(
    private readonly sweeper: Pick<Sweeper, 'catchUp'>,
    private readonly lease: Pick<LocalLease, 'suspend'>,
  ) {}

  /** Starts a required sweep. Call it at start-up, and after each failure of Redis. */
  begin(): void {
    this.redisWasLate = false;
    this.dueAt = performance.now() + TRUSTED_FOR_MS;
    this.startSweep(true);
  }

  /** Notes whether this reply is late, beyond the `blockMs` that Redis was asked to wait. */
  timed<Reply>(reply: Promise<Reply>, blockMs = 0): Promise<Reply> {
    const replied = reply.catch(() => {});
    const onLate = () => {
      this.redisWasLate = true;
    };
    withTimeout(replied, blockMs + LATE_MS, () => new Error('late')).catch(onLate);
    return reply;
  }

  /**
   * Waits for the current sweep, but only briefly, so that the log goes on being applied during a
   * slow one. Rejects if a required sweep fails.
   */
  async waitBriefly(): Promise<void> {
    const { sweep } = this;
    this.hasJustSwept = sweep !== undefined;
    if (!sweep) return;
    const patience = sleep(PATIENCE_MS, false, { ref: false });
    const isDone = await Promise.race([sweep.done.then(() => true), patience]);
    if (isDone || !sweep.isRequired) this.sweep = undefined;
    else this.lease.suspend();
  }

  /**
   * Call this after each round trip. If the lease expired meanwhile, it starts a sweep and returns
   * false.
   */
  allowsRenewal(startedAt: number): boolean {
    const { redisWasLate, hasJustSwept } = this;
    const hasLapsed = performance.now() >= this.dueAt;
    this.dueAt = startedAt + TRUSTED_FOR_MS;
    this.redisWasLate = false;
    if (hasLapsed && (redisWasLate || !hasJustSwept)) {
      // The lease has expired twice in a row, so reads should stop waiting for Redis.
      if (hasJustSwept) this.lease.suspend();
      this.startSweep(redisWasLate);
    }
    return this.sweep === undefined;
  }

  private startSweep(isRequired: boolean): void {
    const sweeping = this.sweeper.catchUp();
    const tried = sweeping.catch(() => {});
    this.sweep = { done: isRequired ? sweeping : tried, isRequired };
  }
}
