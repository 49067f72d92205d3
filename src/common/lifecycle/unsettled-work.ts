import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';

/** The work that patterns put off (flushes, drains, second deletes), so that a test can await it. */
@Injectable()
export class UnsettledWork implements OnApplicationBootstrap {
  private readonly settlers: (() => Promise<unknown>)[] = [];
  private hasStarted = false;

  onApplicationBootstrap(): void {
    this.hasStarted = true;
  }

  /** `settle` does the pattern's outstanding work now, and rejects if it cannot. */
  register(settle: () => Promise<unknown>): void {
    this.settlers.push(settle);
  }

  async settle(): Promise<void> {
    if (!this.hasStarted) throw new Error('The app has not started. Await its init() first.');
    // Twice, since one pattern's work can create another's: a drain may add to a counter or evict a
    // key.
    for (const settle of [...this.settlers, ...this.settlers]) await settle();
  }
}
