import { SECONDS_BUCKETS } from '../../../common/observability/index.js';
import type { Traffic } from './fleet.schemas.js';

type Counts = Omit<Traffic, 'p50Ms' | 'p99Ms'>;

/** Counts of what happened, or their rates. Unlike quantiles, these add up across instances. */
export interface Activity {
  readonly counts: Counts;
  /**
   * Cumulative histogram: the requests answered within each of `SECONDS_BUCKETS`, then the total.
   */
  readonly answeredWithin: readonly number[];
}

export function ratesBetween(earlier: Activity, later: Activity, seconds: number): Activity {
  return combine(earlier, later, (before, after) => (after - before) / seconds);
}

/** Adds up the rates of one or more instances. */
export function trafficOf(rates: readonly Activity[]): Traffic {
  const { counts, answeredWithin } = rates.reduce((sum, one) => combine(sum, one, (a, b) => a + b));
  return {
    ...counts,
    p50Ms: quantileMs(0.5, answeredWithin),
    p99Ms: quantileMs(0.99, answeredWithin),
  };
}

function combine(a: Activity, b: Activity, merge: (a: number, b: number) => number): Activity {
  const counts = { ...a.counts };
  for (const name of Object.keys(counts) as (keyof Counts)[]) {
    counts[name] = merge(a.counts[name], b.counts[name]);
  }
  const answeredWithin = a.answeredWithin.map((count, at) => merge(count, b.answeredWithin[at]!));
  return { counts, answeredWithin };
}

/** As Prometheus estimates it: linear within a bucket, and never past the last bound. */
function quantileMs(quantile: number, answeredWithin: readonly number[]): number | null {
  const rank = quantile * (answeredWithin.at(-1) ?? 0);
  if (rank === 0) return null;
  const bucket = answeredWithin.findIndex((count) => count >= rank);
  const from = SECONDS_BUCKETS[bucket - 1] ?? 0;
  const to = SECONDS_BUCKETS[bucket] ?? from;
  const faster = answeredWithin[bucket - 1] ?? 0;
  return 1000 * (from + ((to - from) * (rank - faster)) / (answeredWithin[bucket]! - faster));
}
