/** Entry files run as they are, so they have no decorator syntax. */
export function decorateMethod({ prototype }, name, ...decorators) {
  Reflect.decorate(decorators, prototype, name, Object.getOwnPropertyDescriptor(prototype, name));
}
