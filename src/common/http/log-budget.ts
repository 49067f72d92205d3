interface Account {
  opensAt: number;
  spent: number;
  skipped: number;
}

/** Allows each kind of event so many log lines in a period. Kinds must come from code. */
export class LogBudget {
  private readonly accounts = new Map<string, Account>();

  constructor(
    private readonly lines: number,
    private readonly periodMs: number,
  ) {}

  /** `undefined` if this event gets no line. Otherwise, how many have had none since the last. */
  spend(kind: string, now = performance.now()): { skipped: number } | undefined {
    let account = this.accounts.get(kind);
    if (!account) this.accounts.set(kind, (account = { opensAt: now, spent: 0, skipped: 0 }));
    if (now - account.opensAt >= this.periodMs) Object.assign(account, { opensAt: now, spent: 0 });
    if (account.spent === this.lines) {
      account.skipped++;
      return undefined;
    }
    const { skipped } = account;
    account.spent++;
    account.skipped = 0;
    return { skipped };
  }
}
