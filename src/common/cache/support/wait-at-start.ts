import { Logger } from '@nestjs/common';
import { withTimeout } from '../../lifecycle/index.js';
import { describeError } from '../../observability/index.js';

const PATIENCE_MS = 5_000;

/** Holds up the app's start for `work`, but not for long, and not if it fails. */
export async function waitAtStart(what: string, work: Promise<unknown>): Promise<void> {
  try {
    await withTimeout(work, PATIENCE_MS, () => new Error('it goes on in the background'));
  } catch (error) {
    new Logger('Breakwater').warn(`${what} has not finished: ${describeError(error)}`);
  }
}
