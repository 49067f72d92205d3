import { setImmediate as endOfTurn } from 'node:timers/promises';
import { inEmptyContext, Mutex } from '../../lifecycle/index.js';

/**
 * Returns a function that waits for a run of `work` that begins after the call. Runs do not overlap,
 * so all the calls made during one run share the next. No run joins a caller's transaction.
 */
export function sharedRuns<T>(work: () => Promise<T>): () => Promise<T> {
  const mutex = new Mutex();
  let next: Promise<T> | undefined;
  const run = async () => {
    await endOfTurn();
    next = undefined;
    return work();
  };
  return () => (next ??= inEmptyContext(() => mutex.run(run)));
}
