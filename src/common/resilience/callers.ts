import { Injectable } from '@nestjs/common';
import { Scope } from '../lifecycle/index.js';
import type { Metrics, Tally } from '../observability/index.js';
import { UnavailableError } from './unavailable.error.js';

export interface Caller {
  /** True once nobody is left to take the answer: the client hung up, or its deadline passed. */
  readonly gone: boolean;
}

/** Whom the current work is for. Queues ask, so as not to start what nobody waits for. */
@Injectable()
export class Callers extends Scope<Caller> {
  constructor() {
    super();
  }
}

/** Why queued work should be turned away now that its turn has come, if it should. */
export function refusalAfterWait(
  queue: string,
  { caller, since }: { caller: Caller | undefined; since: number },
  maxWaitMs: number,
): UnavailableError | undefined {
  if (caller?.gone) return new UnavailableError('deadline_exceeded', 'The caller has gone.');
  return performance.now() - since > maxWaitMs ? overloaded(queue) : undefined;
}

export function overloaded(queue: string): UnavailableError {
  return new UnavailableError('overloaded', `Too much work is waiting for ${queue}.`);
}

export function shedCounter(metrics: Metrics, queue: string): Tally {
  return metrics.counter({
    name: 'shed_total',
    help: 'Work turned away.',
    labels: { pool: queue },
  });
}
