/** Calls `next` when the next batch may be scheduled. */
export type Wait = (next: () => void) => void;

/** Long enough for a request to make a round trip to Redis first, as for a rate limit. */
const PAUSE_MS = 2;

export const noPause: Wait = (next) => next();

/**
 * Answering a batch's callers takes a while. The requests that arrive meanwhile are read in the next
 * turn of the event loop, and may reach the batcher only as that turn ends. Waiting for them makes
 * the next batch larger.
 */
export function pauseAfterBatch(tookMs: number, isNextFull: boolean): Wait {
  const isWorthPausing = !isNextFull && tookMs > PAUSE_MS;
  return (next) =>
    setImmediate(() => setImmediate(isWorthPausing ? () => setTimeout(next, PAUSE_MS) : next));
}
