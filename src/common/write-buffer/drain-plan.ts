/** The entries that wait in one shard. */
export interface Backlog {
  readonly depth: number;
  readonly firstId: string | undefined;
  /** Measured by Redis's clock, so that the instances' clocks do not matter. */
  readonly oldestAgeMs: number;
}

interface Trigger {
  readonly drainAt: number;
  readonly drainAfterMs: number;
}

export function totalDepth(backlogs: readonly { depth: number }[]): number {
  return backlogs.reduce((sum, { depth }) => sum + depth, 0);
}

export function oldestAgeMs(backlogs: readonly Backlog[]): number {
  return Math.max(0, ...backlogs.map((backlog) => backlog.oldestAgeMs));
}

/**
 * How long until a drain is due. It depends on the backlog in Redis, not on this instance's
 * appends, so adding instances does not cause more and smaller drains.
 */
export function msUntilDue(backlogs: readonly Backlog[], trigger: Trigger): number {
  const depth = totalDepth(backlogs);
  if (depth === 0) return Infinity;
  if (depth >= trigger.drainAt) return 0;
  return Math.max(trigger.drainAfterMs - oldestAgeMs(backlogs), 0);
}

/** How many entries to read from each shard: up to `limit` in all, shared as evenly as possible. */
export function shares(depths: readonly number[], limit: number): number[] {
  const shallowestFirst = [...depths.entries()].sort(([, a], [, b]) => a - b);
  const taken = depths.map(() => 0);
  let left = limit;
  shallowestFirst.forEach(([shard, depth], rank) => {
    left -= taken[shard] = Math.min(depth, Math.ceil(left / (depths.length - rank)));
  });
  return taken;
}

/** Up to `count` of the items, evenly spaced, from the last one backwards. */
export function spread<T>(items: readonly T[], count: number): T[] {
  const step = Math.ceil(items.length / count);
  return items.filter((_, index) => (items.length - 1 - index) % step === 0).reverse();
}
