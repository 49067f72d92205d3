import type { Failure } from './failure.js';

/** Calls the drain method, each time in a new transaction. A call returns its failure, if any. */
export interface Attempts<Entry> {
  /** With `shortTimeout`, the attempt gets only a fraction of `drainTimeout`. */
  store(
    entries: readonly Entry[],
    options?: { shortTimeout: boolean },
  ): Promise<Failure | undefined>;
  /** Rolls back even if it succeeds. */
  dryRun(entry: Entry): Promise<Failure | undefined>;
  /** Waits long enough for a temporary fault to clear. */
  pause(): Promise<void>;
}

export interface TriageOptions<Entry> {
  /** Entries to try as the control: the batch's own objects, or other entries not yet stored. */
  readonly candidates: () => Iterable<Entry> | AsyncIterable<Entry>;
  /** Returns the same text for entries that write the same row. By default, no two entries do. */
  readonly keyOf?: (entry: Entry) => string;
  /** Treat an error that looks like an outage as any other, because it has lasted too long. */
  readonly distrustOutages?: boolean;
}

export interface TriageResult<Entry> {
  readonly stored: ReadonlySet<Entry>;
  /** The entries that failed through their own fault. Empty if there is a `fault`. */
  readonly bad: ReadonlyMap<Entry, Failure>;
  /** The failure that ended triage early, such as an outage. Some entries may then be unstored. */
  readonly fault: Failure | undefined;
}

/**
 * Suspects are judged in groups of this size. That limits the attempts wasted if the drain method
 * starts failing for every item partway through triage.
 */
const MAX_SUSPECTS = 16;

/**
 * Stores a batch. If that fails, triage separates the bad entries from the good, and stores the
 * good.
 *
 * An error seldom says whether one item is bad or the drain method is broken for all items. So
 * triage first finds a control: an entry that passes a dry run, which shows that the method works.
 * It then splits the batch in halves until each failing entry is alone, and calls that entry a
 * suspect. A suspect is bad if it fails again between two successful dry runs of the control. The
 * control is stored last, because a drain method may skip an item that is already stored, and a dry
 * run of it would then prove nothing.
 *
 * This stores entries out of order, although one may depend on an earlier one, as a reply depends
 * on its comment. So an entry is tried again if it failed before an earlier entry was stored, or if
 * an earlier entry with the same key was stored after it.
 */
export function triage<Entry>(
  entries: readonly Entry[],
  attempts: Attempts<Entry>,
  options: TriageOptions<Entry>,
): Promise<TriageResult<Entry>> {
  return new Triage(attempts, options).run(entries);
}

/** Ends a triage early, on a failure that cannot be blamed on an entry. */
class GeneralFault extends Error {
  constructor(readonly failure: Failure) {
    super();
  }
}

class Triage<Entry> {
  private readonly stored = new Set<Entry>();
  private readonly bad = new Map<Entry, Failure>();
  private readonly suspects: Entry[] = [];
  /** For each entry, the number of the last call of `store` that included it. */
  private readonly lastCall = new Map<Entry, number>();
  private calls = 0;
  private control: Entry | undefined;
  private paused: Promise<void> | undefined;

  constructor(
    private readonly attempts: Attempts<Entry>,
    private readonly options: TriageOptions<Entry>,
  ) {}

  async run(entries: readonly Entry[]): Promise<TriageResult<Entry>> {
    const { stored, bad } = this;
    try {
      const failure = await this.store(entries);
      if (failure) await this.investigate(entries, failure);
      return { stored, bad, fault: undefined };
    } catch (error) {
      if (error instanceof GeneralFault) return { stored, bad: new Map(), fault: error.failure };
      throw error;
    }
  }

  private async investigate(entries: readonly Entry[], failure: Failure): Promise<void> {
    const isAlone = entries.length === 1;
    if (!isAlone || failure.kind !== 'refusal') this.control = await this.findControl();
    const { control } = this;
    if (control === undefined && failure.kind !== 'refusal') throw new GeneralFault(failure);

    const others = entries.filter((entry) => entry !== control);
    if (isAlone && others.length === 1) await this.noteLoneFailure(others[0]!, failure);
    else await this.storeHalves(others, failure);
    await this.judgeSuspects();

    if (others.length < entries.length) await this.storeControl(control!);
    await this.repeatThoseTriedEarly(entries);
  }

  private async storeControl(control: Entry): Promise<void> {
    const failure = await this.store([control]);
    if (failure?.kind === 'refusal') this.bad.set(control, failure);
    else if (failure) throw new GeneralFault(failure);
  }

  /**
   * Retries the entries that were tried before an earlier entry was stored. It goes in the batch's
   * order, so one pass is enough for a chain of entries that each depend on the previous one.
   */
  private async repeatThoseTriedEarly(entries: readonly Entry[]): Promise<void> {
    let lastStore = 0;
    const lastStoreByKey = new Map<unknown, number>();
    for (const entry of entries) {
      const key = this.options.keyOf?.(entry) ?? entry;
      const call = this.lastCall.get(entry)!;
      if (this.bad.has(entry)) {
        if (call < lastStore) await this.retryBad(entry);
      } else if (call < (lastStoreByKey.get(key) ?? 0)) {
        // An older entry with the same key was stored later, and overwrote this one's row.
        const failure = await this.store([entry]);
        if (failure) throw new GeneralFault(failure);
      }
      if (!this.stored.has(entry)) continue;
      lastStoreByKey.set(key, this.lastCall.get(entry)!);
      lastStore = Math.max(lastStore, this.lastCall.get(entry)!);
    }
  }

  private async retryBad(entry: Entry): Promise<void> {
    const { kind } = this.bad.get(entry)!;
    const failure = await this.store([entry], kind === 'timeout');
    if (!failure) return void this.bad.delete(entry);
    this.bad.set(entry, failure);
    if (failure.kind === 'refusal') return;
    // MySQL refused this entry before, and now it fails differently. It was never tested against
    // the control, so the new failure cannot be blamed on it.
    if (kind === 'refusal') throw new GeneralFault(failure);
    // The control may be stored by now, so passing proves little. Failing still shows a general
    // fault.
    const ofControl = await this.attempts.dryRun(this.control!);
    if (ofControl && ofControl.kind !== 'refusal') throw new GeneralFault(ofControl);
  }

  private async findControl(): Promise<Entry | undefined> {
    for await (const candidate of this.options.candidates()) {
      if (!this.unlessGeneral(await this.attempts.dryRun(candidate))) return candidate;
    }
    return undefined;
  }

  private async storeHalves(entries: readonly Entry[], failure: Failure): Promise<void> {
    const middle = entries.length >> 1;
    for (const half of [entries.slice(0, middle), entries.slice(middle)]) {
      // A false timeout on several entries only splits them again, so a short one finds a hang
      // sooner.
      const shortTimeout = failure.kind === 'timeout' && half.length > 1;
      if (half.length > 0) await this.storeOrHalve(half, shortTimeout);
    }
  }

  private async storeOrHalve(entries: readonly Entry[], shortTimeout = false): Promise<void> {
    const failure = await this.store(entries, shortTimeout);
    if (!failure) return;
    if (entries.length === 1) await this.noteLoneFailure(entries[0]!, failure);
    else await this.storeHalves(entries, failure);
  }

  private async noteLoneFailure(entry: Entry, failure: Failure): Promise<void> {
    if (failure.kind === 'refusal') this.bad.set(entry, failure);
    else if (this.control === undefined) throw new GeneralFault(failure);
    else if (this.suspects.push(entry) === MAX_SUSPECTS) await this.judgeSuspects();
  }

  private async judgeSuspects(): Promise<void> {
    if (this.suspects.length === 0) return;
    await (this.paused ??= this.attempts.pause());
    await this.checkControl();
    const failedAgain = new Map<Entry, Failure>();
    for (const suspect of this.suspects.splice(0)) {
      const failure = await this.store([suspect]);
      if (failure) failedAgain.set(suspect, failure);
    }
    if (failedAgain.size > 0) await this.checkControl();
    for (const [entry, failure] of failedAgain) this.bad.set(entry, failure);
  }

  private async checkControl(): Promise<void> {
    const failure = await this.attempts.dryRun(this.control!);
    if (failure) throw new GeneralFault(failure);
  }

  private async store(
    entries: readonly Entry[],
    shortTimeout = false,
  ): Promise<Failure | undefined> {
    const failure = this.unlessGeneral(await this.attempts.store(entries, { shortTimeout }));
    this.calls++;
    for (const entry of entries) {
      this.lastCall.set(entry, this.calls);
      if (!failure) this.stored.add(entry);
    }
    return failure;
  }

  /**
   * Ends triage on a failure that further attempts cannot explain. In an outage they would only add
   * load. A failed commit cannot be checked against the control, since dry runs never commit.
   */
  private unlessGeneral(failure: Failure | undefined): Failure | undefined {
    const isOutage = failure?.kind === 'outage' && !this.options.distrustOutages;
    if (isOutage || failure?.kind === 'commit') throw new GeneralFault(failure);
    return failure;
  }
}
