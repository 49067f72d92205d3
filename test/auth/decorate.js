/** Entry files run as they are, so they have no decorator syntax. */
export function decorateMethod({ prototype }, name, ...decorators) {
  const method = Object.getOwnPropertyDescriptor(prototype, name);
  Object.defineProperty(prototype, name, Reflect.decorate(decorators, prototype, name, method));
}
