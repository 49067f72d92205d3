interface Usage {
  periodStart: number;
  spent: number;
  skipped: number;
}

/**
 * Limits the log lines for each kind of event in a period. Kinds are never forgotten, so they must
 * not come from a client's input.
 */
export class LogBudget {
  private readonly usageByKind = new Map<string, Usage>();

  constructor(
    private readonly lines: number,
    private readonly periodMs: number,
  ) {}

  /**
   * Returns `undefined` if this event must not be logged. Otherwise returns how many events were
   * skipped since the last line.
   */
  spend(kind: string, now = performance.now()): { skipped: number } | undefined {
    let usage = this.usageByKind.get(kind);
    if (!usage) this.usageByKind.set(kind, (usage = { periodStart: now, spent: 0, skipped: 0 }));
    if (now - usage.periodStart >= this.periodMs)
      Object.assign(usage, { periodStart: now, spent: 0 });
    if (usage.spent === this.lines) {
      usage.skipped++;
      return undefined;
    }
    const { skipped } = usage;
    usage.spent++;
    usage.skipped = 0;
    return { skipped };
  }
}
