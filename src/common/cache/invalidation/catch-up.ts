import { setTimeout as sleep } from 'node:timers/promises';
import { withTimeout } from '../../lifecycle/index.js';
import type { Sweeper } from '../outbox/sweeper.js';
import { type LocalLease, TRUSTED_FOR_MS } from './local-lease.js';

/** A reply that is later than this was held up by Redis, or on its way. */
const LATE_MS = 250;
/** How long reads wait for a sweep before they go to their loaders. */
const PATIENCE_MS = 250;

interface Sweep {
  readonly done: Promise<void>;
  /** If not, the lease is renewed even if the sweep fails or is slow. */
  readonly isRequired: boolean;
}

/**
 * Decides when the outbox must be swept before the L1 lease is renewed. A writer that gets no answer
 * from Redis for a second returns, and its eviction is then in the outbox alone. Every lease lapses
 * in that second, so a lapse is followed by a sweep.
 *
 * A lease also lapses when this process stalls. If Redis was never late, the sweep is only tried:
 * otherwise one long pause would turn the cache off for as long as MySQL is down or overloaded.
 */
export class CatchUp {
  private sweep: Sweep | undefined;
  private hasJustSwept = false;
  private redisWasLate = false;
  /** The next round trip must end by then, or there was time for a writer to give up. */
  private dueAt = 0;

  constructor(
    private readonly sweeper: Pick<Sweeper, 'catchUp'>,
    private readonly lease: Pick<LocalLease, 'suspend'>,
  ) {}

  /** For an instance that has had no contact with Redis. */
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

  /** Only briefly, so that round trips go on during a slow sweep. Rejects if a required one fails. */
  async waitBriefly(): Promise<void> {
    const { sweep } = this;
    this.hasJustSwept = sweep !== undefined;
    if (!sweep) return;
    const patience = sleep(PATIENCE_MS, false, { ref: false });
    const isDone = await Promise.race([sweep.done.then(() => true), patience]);
    if (isDone || !sweep.isRequired) this.sweep = undefined;
    else this.lease.suspend();
  }

  /** Call this after each round trip. If the lease has lapsed, it starts a sweep. */
  allowsRenewal(startedAt: number): boolean {
    const { redisWasLate, hasJustSwept } = this;
    const hasLapsed = performance.now() >= this.dueAt;
    this.dueAt = startedAt + TRUSTED_FOR_MS;
    this.redisWasLate = false;
    if (hasLapsed && (redisWasLate || !hasJustSwept)) {
      // Twice in a row: Redis is too slow to wait for.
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
