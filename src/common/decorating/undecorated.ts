const originals = new WeakMap<object, object>();

export function recordWrapper(wrapper: object, wrapped: object): void {
  originals.set(wrapper, undecorated(wrapped));
}

/** Returns the method as it was before any of Breakwater's decorators wrapped it. */
export function undecorated<Method extends object>(method: Method): Method {
  return (originals.get(method) ?? method) as Method;
}
