import { AsyncLocalStorage } from 'node:async_hooks';

interface Frame<T> {
  value: T | undefined;
}

/**
 * A value that follows a piece of async work, and ends with it: whatever the work left running
 * sees none. An enabled AsyncLocalStorage makes every `await` in the process dearer, so this one
 * is enabled only while some work is inside it.
 */
export class Scope<T> {
  private readonly storage = new AsyncLocalStorage<Frame<T> | undefined>();
  private open = 0;

  /** @param lingerMs How long the stragglers of work that failed go on seeing its value. */
  constructor(private readonly lingerMs = 0) {}

  get current(): T | undefined {
    return this.open === 0 ? undefined : this.storage.getStore()?.value;
  }

  async run<R>(value: T, work: () => R | Promise<R>): Promise<R> {
    const frame = { value };
    this.open++;
    try {
      const result = await this.storage.run(frame, work);
      this.close(frame);
      return result;
    } catch (error) {
      if (this.lingerMs > 0) setTimeout(() => this.close(frame), this.lingerMs).unref();
      else this.close(frame);
      throw error;
    }
  }

  /** Starts `work` with no value. Not `exit()`, after which the value can come back. */
  leave<R>(work: () => R): R {
    return this.current === undefined ? work() : this.storage.run(undefined, work);
  }

  private close(frame: Frame<T>): void {
    frame.value = undefined;
    if (--this.open === 0) this.storage.disable();
  }
}
