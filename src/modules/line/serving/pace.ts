/** How far back a line may catch up on turns that were due, since it is not served continuously. */
const CATCH_UP_MS = 1_000;

export interface Pace {
  /** How many turns may be given now. */
  readonly allowed: number;
  /** The line's `pacedMs` once this many have been given. */
  readonly after: (turns: number) => number;
}

/**
 * Spreads turns evenly. Their spacing allows for catching up, so no 60 s has more than
 * `admitPerMinute` of them.
 */
export function paceOf(admitPerMinute: number | null, pacedMs: number, nowMs: number): Pace {
  if (admitPerMinute === null) return { allowed: Infinity, after: () => pacedMs };
  const spacingMs = (60_000 + CATCH_UP_MS) / admitPerMinute;
  const nextMs = Math.max(pacedMs + spacingMs, nowMs - CATCH_UP_MS);
  return {
    allowed: Math.max(0, Math.floor((nowMs - nextMs) / spacingMs) + 1),
    after: (turns) => (turns === 0 ? pacedMs : nextMs + (turns - 1) * spacingMs),
  };
}
