/** Calls `send` when the next batch may leave. */
export type Wait = (send: () => void) => void;

/**
 * Answering a batch's callers takes a while. The requests that arrive meanwhile are read in the next
 * turn of the event loop, and may reach the batcher only as that turn ends.
 */
const TURNS_TO_ARRIVE = 3;
/** Long enough for those requests to make a round trip to Redis first, as for a rate limit. */
const PAUSE_MS = 2;

/** Lets the calls made in this turn share a batch. */
export const atEndOfTurn: Wait = (send) => afterTurns(1, send);

/**
 * How long the next batch waits after one that took `tookMs`. Under load, a short wait makes batches
 * larger and fewer, and each has a fixed cost that is that of dozens of items.
 */
export function pauseAfterBatch(tookMs: number, waiting: number, maxSize: number): Wait {
  if (waiting === 0) return atEndOfTurn;
  const isWorthPausing = waiting < maxSize && tookMs > PAUSE_MS;
  return (send) =>
    afterTurns(TURNS_TO_ARRIVE, isWorthPausing ? () => setTimeout(send, PAUSE_MS) : send);
}

/** 1 means at the end of the current turn. */
function afterTurns(turns: number, work: () => void): void {
  setImmediate(() => (turns > 1 ? afterTurns(turns - 1, work) : work()));
}
