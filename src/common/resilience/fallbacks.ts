import { Injectable } from '@nestjs/common';
import { Scope } from '../lifecycle/index.js';

/** Records whether a piece of work has used a fallback value. */
export interface FallbackWatch {
  fellBack: boolean;
}

/**
 * Tells a cache that its loader's result depends on a fallback value, at any depth of calls, and so
 * must not be kept.
 */
@Injectable()
export class Fallbacks {
  private readonly scope = new Scope<FallbackWatch>();

  /**
   * The record for the current work. A batch runs in another async context, where `note()` would
   * not find it, so the batcher sets it itself.
   */
  get current(): FallbackWatch | undefined {
    return this.scope.current;
  }

  async watch<T>(work: () => Promise<T>): Promise<{ value: T; fellBack: boolean }> {
    const seen = { fellBack: false };
    const value = await this.scope.run(seen, work);
    return { value, fellBack: seen.fellBack };
  }

  /** Call this when you return a fallback value in place of one that could not be read. */
  note(): void {
    const seen = this.current;
    if (seen) seen.fellBack = true;
  }
}
