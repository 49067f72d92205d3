/** These files run as they are, so they have no decorator syntax. */
export function decorate({ prototype }, method, decorators, parameters = []) {
  parameters.forEach((decorator, index) => decorator(prototype, method, index));
  const descriptor = Object.getOwnPropertyDescriptor(prototype, method);
  Object.defineProperty(
    prototype,
    method,
    Reflect.decorate(decorators, prototype, method, descriptor),
  );
}
