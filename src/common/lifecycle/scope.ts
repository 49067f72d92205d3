import { AsyncLocalStorage } from 'node:async_hooks';

interface Frame<T> {
  value: T | undefined;
  /** The frame whose value applies once this one has ended. */
  readonly outer: Frame<T> | undefined;
}

/**
 * While an AsyncLocalStorage is enabled, every `await` in the process is slower on Node 20. So all
 * scopes share one, which is enabled only while some work is inside a scope.
 */
const storage = new AsyncLocalStorage<ReadonlyMap<object, Frame<unknown> | undefined>>();
let openFrames = 0;

/** Starts `work` with no value in any scope. */
export function leaveEveryScope<R>(work: () => R): R {
  return openFrames === 0 ? work() : storage.run(new Map(), work);
}

/**
 * A value that is visible to a piece of async work, like an AsyncLocalStorage's store. Unlike a
 * store, it ends when the work does: a timer or promise that the work left running no longer sees
 * it.
 */
export class Scope<T> {
  private open = 0;

  /** @param lingerMs After work has failed, how long what it left running still sees the value. */
  constructor(private readonly lingerMs = 0) {}

  get current(): T | undefined {
    return this.frame?.value;
  }

  run<R>(value: T, work: () => R | Promise<R>): Promise<R> {
    return this.enter({ value, outer: undefined }, work);
  }

  /** As `run`, but what the work leaves running goes on seeing the enclosing value. */
  runNested<R>(value: T, work: () => R | Promise<R>): Promise<R> {
    return this.enter({ value, outer: this.frame }, work);
  }

  /**
   * Starts `work` with no value in this scope. It does not use AsyncLocalStorage's `exit()`,
   * because on Node 20 a `run()` inside that can bring the old value back.
   */
  leave<R>(work: () => R): R {
    return this.current === undefined ? work() : this.within(undefined, work);
  }

  private get frame(): Frame<T> | undefined {
    if (this.open === 0) return undefined;
    let frame = storage.getStore()?.get(this) as Frame<T> | undefined;
    while (frame && frame.value === undefined) frame = frame.outer;
    return frame;
  }

  private async enter<R>(frame: Frame<T>, work: () => R | Promise<R>): Promise<R> {
    this.open++;
    openFrames++;
    try {
      const result = await this.within(frame, work);
      this.close(frame);
      return result;
    } catch (error) {
      if (this.lingerMs > 0) setTimeout(() => this.close(frame), this.lingerMs).unref();
      else this.close(frame);
      throw error;
    }
  }

  private within<R>(frame: Frame<T> | undefined, work: () => R): R {
    return storage.run(new Map(storage.getStore()).set(this, frame), work);
  }

  private close(frame: Frame<T>): void {
    frame.value = undefined;
    this.open--;
    if (--openFrames === 0) storage.disable();
  }
}
