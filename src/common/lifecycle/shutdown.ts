import {
  Injectable,
  Logger,
  type OnApplicationShutdown,
  type OnModuleDestroy,
} from '@nestjs/common';
import { describeError } from '../observability/index.js';
import { withTimeout } from './with-timeout.js';

/** What follows the last request, in order. */
const PHASES = [
  /** Hand over what only this process holds, such as counts. */
  'flush',
  /** Start no more periodic work, and wait for the runs that have begun. */
  'finish',
  /** Give up leases and leadership, so that no other instance has to wait them out. */
  'leave',
  /** Close connections and files. */
  'close',
] as const;

export type ShutdownPhase = (typeof PHASES)[number];

const STEP_TIMEOUT_MS = 6_000;

/**
 * The one place that orders a shutdown. Nest calls `onModuleDestroy`, lets the requests finish,
 * and then calls `onApplicationShutdown`.
 */
@Injectable()
export class Shutdown implements OnModuleDestroy, OnApplicationShutdown {
  private readonly logger = new Logger(Shutdown.name);
  private readonly controller = new AbortController();
  private readonly steps: { phase: ShutdownPhase; step: () => unknown }[] = [];

  /** Aborts as the shutdown begins: readiness fails, and long waits should end. */
  readonly signal = this.controller.signal;

  on(phase: ShutdownPhase, step: () => unknown): void {
    this.steps.push({ phase, step });
  }

  begin(): void {
    this.controller.abort();
  }

  onModuleDestroy(): void {
    this.begin();
  }

  async onApplicationShutdown(): Promise<void> {
    const steps = this.steps.splice(0);
    for (const phase of PHASES) {
      const due = steps.filter((entry) => entry.phase === phase);
      await Promise.all(due.map(({ step }) => this.attempt(phase, step)));
    }
  }

  /** A step that fails or hangs, as it may with a server down, must not hold up the rest. */
  private async attempt(phase: ShutdownPhase, step: () => unknown): Promise<void> {
    try {
      await withTimeout(Promise.resolve(step()), STEP_TIMEOUT_MS, () => new Error('timed out'));
    } catch (error) {
      this.logger.warn(`A "${phase}" step did not complete: ${describeError(error)}`);
    }
  }
}
