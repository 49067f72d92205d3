import { AsyncResource } from 'node:async_hooks';

/** Made as the module loads, when no request is under way. */
const EMPTY = new AsyncResource('Breakwater');

/** Starts `work` where no AsyncLocalStorage has a store, neither the app's nor Breakwater's. */
export function inEmptyContext<T>(work: () => T): T {
  // A new resource for each call, since an `enterWith()` inside `work` would leave its store on a
  // shared one.
  return EMPTY.runInAsyncScope(() => new AsyncResource('Breakwater').runInAsyncScope(work));
}
