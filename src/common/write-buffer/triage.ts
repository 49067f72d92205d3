import type { Failure } from './failure.js';

/** Attempts to store entries, each in a transaction of its own. They give a failure, or nothing. */
export interface Attempts<Entry> {
  /** With `impatient`, it has only a part of the usual time. */
  store(entries: readonly Entry[], options?: { impatient: boolean }): Promise<Failure | undefined>;
  /** Rolls back even if it succeeds. */
  dryRun(entry: Entry): Promise<Failure | undefined>;
  /** Gives a passing fault time to pass. */
  pause(): Promise<void>;
}

export interface TriageOptions<Entry> {
  /** The entries that may serve as the control: objects of the batch, or others that are unstored. */
  readonly candidates: () => Iterable<Entry> | AsyncIterable<Entry>;
  /** Equal for entries that write the same row. By default none do. */
  readonly keyOf?: (entry: Entry) => string;
  /** Treats an error that blames a server like any other, since it has lasted too long. */
  readonly distrustOutages?: boolean;
}

export interface TriageResult<Entry> {
  readonly stored: ReadonlySet<Entry>;
  /** The entries that are at fault themselves. None is known to be, if there is a `fault`. */
  readonly bad: ReadonlyMap<Entry, Failure>;
  /** Why the remaining entries, if there are any, are not stored. */
  readonly fault: Failure | undefined;
}

/** Bounds the attempts that are wasted if the drain method breaks for every item halfway through. */
const MAX_SUSPECTS = 16;

/**
 * Stores a batch, and finds the entries that keep it from being stored.
 *
 * An error seldom says whether one item is bad or the drain method is broken for all. So a failed
 * batch needs a control: an entry that passes a dry run. The batch is then halved until each
 * failing entry stands alone. Such a suspect is bad if it fails once more, between two dry runs
 * that the control passes. The control is stored last, because a drain method may skip an item
 * that is stored already, and its success would then prove nothing.
 *
 * That stores entries out of order, although one may need an earlier one, as a reply needs its
 * comment. So an entry is tried again if it failed before an earlier one was stored, or if it was
 * stored before an earlier one with its key.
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

  /** In the batch's order, so that one pass also stores a chain of entries that need each other. */
  private async repeatThoseTriedEarly(entries: readonly Entry[]): Promise<void> {
    let lastStore = 0;
    const lastStoreByKey = new Map<unknown, number>();
    for (const entry of entries) {
      const key = this.options.keyOf?.(entry) ?? entry;
      const call = this.lastCall.get(entry)!;
      if (this.bad.has(entry)) {
        if (call < lastStore) await this.retryBad(entry);
      } else if (call < (lastStoreByKey.get(key) ?? 0)) {
        // An earlier entry has overwritten it.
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
    // Only a suspect has been judged against the control while that was unstored.
    if (kind === 'refusal') throw new GeneralFault(failure);
    // A stored control proves little by passing, but its failure still shows a general fault.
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
      // Giving up early on several entries only halves them again, so a hang is found sooner.
      const impatient = failure.kind === 'timeout' && half.length > 1;
      if (half.length > 0) await this.storeOrHalve(half, impatient);
    }
  }

  private async storeOrHalve(entries: readonly Entry[], impatient = false): Promise<void> {
    const failure = await this.store(entries, impatient);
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

  private async store(entries: readonly Entry[], impatient = false): Promise<Failure | undefined> {
    const failure = this.unlessGeneral(await this.attempts.store(entries, { impatient }));
    this.calls++;
    for (const entry of entries) {
      this.lastCall.set(entry, this.calls);
      if (!failure) this.stored.add(entry);
    }
    return failure;
  }

  /**
   * In an outage, more attempts would only add to a struggling server's load. And a dry run does not
   * commit, so the control cannot show that commits work.
   */
  private unlessGeneral(failure: Failure | undefined): Failure | undefined {
    const isOutage = failure?.kind === 'outage' && !this.options.distrustOutages;
    if (isOutage || failure?.kind === 'commit') throw new GeneralFault(failure);
    return failure;
  }
}
