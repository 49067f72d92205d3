import { Injectable } from '@nestjs/common';
import { Scope } from '../lifecycle/index.js';

/** Set by whatever answers the watched work with a stand-in. */
export interface FallbackWatch {
  fellBack: boolean;
}

/** Tells a cache that a result rests on a stand-in value, however deep down, and must not be kept. */
@Injectable()
export class Fallbacks {
  private readonly scope = new Scope<FallbackWatch>();

  /** For work that is answered from elsewhere, where `note()` would not find it. */
  get current(): FallbackWatch | undefined {
    return this.scope.current;
  }

  async watch<T>(work: () => Promise<T>): Promise<{ value: T; fellBack: boolean }> {
    const seen = { fellBack: false };
    const value = await this.scope.run(seen, work);
    return { value, fellBack: seen.fellBack };
  }

  /** Call this where you answer with a stand-in for what could not be read. */
  note(): void {
    const seen = this.current;
    if (seen) seen.fellBack = true;
  }
}
