import { Injectable } from '@nestjs/common';
import { Scope } from '../lifecycle/index.js';

/** Tells a cache that a result rests on a stand-in value, however deep down, and must not be kept. */
@Injectable()
export class Fallbacks {
  private readonly scope = new Scope<{ fellBack: boolean }>();

  async watch<T>(work: () => Promise<T>): Promise<{ value: T; fellBack: boolean }> {
    const seen = { fellBack: false };
    const value = await this.scope.run(seen, work);
    return { value, fellBack: seen.fellBack };
  }

  /** Call this where you answer with a stand-in for what could not be read. */
  note(): void {
    const seen = this.scope.current;
    if (seen) seen.fellBack = true;
  }
}
