import type { CachedValue } from '../cached-value.js';

export interface SampledHit {
  readonly keyId: string;
  readonly tenant: string | undefined;
  readonly value: CachedValue;
  loadAgain(): Promise<{ readonly value: CachedValue; readonly fellBack: boolean }>;
  isStillCached(): boolean;
}

type Listener = (hit: SampledHit) => void;

/**
 * Picks hits for the checker. The fast way to a hit does not know the loader, so the chosen hit is
 * first treated as a miss there, and is then answered by the slower way, which does.
 */
export class HitSampler {
  /** The one field that every hit reads. */
  isDue = false;
  private chosenId: string | undefined;
  private listener: Listener | undefined;

  sampleNext(listener: Listener): void {
    this.listener = listener;
    this.isDue = true;
  }

  choose(id: string): void {
    this.isDue = false;
    this.chosenId = id;
  }

  /** The listener that waits for this entry's hit, if one does. */
  takeListenerOf(id: string): Listener | undefined {
    if (id !== this.chosenId) return undefined;
    this.chosenId = undefined;
    return this.listener;
  }
}
