import {
  type AsyncMethodDecorator,
  type MethodDecoratorFor,
  wrapMethod,
} from '../decorating/index.js';
import { signalScopeOf } from './lock-signals.js';
import { type LockOptions, lockTiming } from './lock-timing.js';
import { Locks } from './locks.js';

export interface LockedOptions extends LockOptions {
  /** Methods with the same name share a lock. Default: `Class.method`. */
  readonly name?: string;
  /**
   * Receives the method's arguments. Calls for which it returns different keys use different locks.
   */
  readonly key?: (...args: never[]) => string | number | bigint;
  /** What to do when the lock is already held. Default: `wait`. */
  readonly ifHeld?: 'wait' | 'skip';
}

/** A skipped call returns `undefined`, so the method's type must allow for that. */
type SkippingDecorator = MethodDecoratorFor<
  (...args: never[]) => Promise<void>,
  "With ifHeld: 'skip', make this method return Promise<void>, or use Locks.tryRun"
>;

/**
 * Runs the method on one instance at a time, under a Redlock that is renewed while it runs.
 * `Locks.signal` aborts if the lock is lost. While Redis is unavailable, the call fails with a 503.
 *
 * @example
 * @Periodic('1m')
 * @Locked({ ifHeld: 'skip' })
 * async rebuildIndex(): Promise<void> { … }
 */
export function Locked(options: LockedOptions & { ifHeld: 'skip' }): SkippingDecorator;
export function Locked(options?: LockedOptions): AsyncMethodDecorator;
export function Locked(options: LockedOptions = {}): AsyncMethodDecorator {
  lockTiming(options);
  return wrapMethod({
    decorator: 'Locked',
    runtime: Locks,
    sharesByName: options.name === undefined,
    bind(locks, method) {
      const { name = method.name, key, ifHeld } = options;
      const signals = signalScopeOf(locks);
      return (...args) => {
        const lock = key ? `${name}:${key(...(args as never[]))}` : name;
        const work = (signal: AbortSignal) => signals.run(signal, () => method.invoke(...args));
        return ifHeld === 'skip'
          ? locks.tryRun(lock, work, options)
          : locks.run(lock, work, options);
      };
    },
  });
}
