import { Scope } from '../lifecycle/index.js';

const scopes = new WeakMap<object, Scope<AbortSignal>>();

/**
 * The async context in which `@Locked` puts its lock's signal, and from which `Locks.signal` reads
 * it. Each app's `Locks` has its own. It is kept here so that it is not a member of a public class.
 */
export function signalScopeOf(locks: object): Scope<AbortSignal> {
  let scope = scopes.get(locks);
  if (!scope) scopes.set(locks, (scope = new Scope()));
  return scope;
}
