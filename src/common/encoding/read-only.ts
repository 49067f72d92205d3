function refuse(): never {
  throw new TypeError('A cached value is shared between callers. Change a copy of it.');
}

/**
 * `Object.freeze` does not protect a Date, Map or Set, so their mutators are replaced to throw. V8
 * stores a getter once for all objects of a shape, but a value in each, which would double a Date.
 */
const REFUSING: PropertyDescriptor = { get: () => refuse };

const DATE_SETTERS = Object.getOwnPropertyNames(Date.prototype).filter((method) =>
  method.startsWith('set'),
);
const COLLECTION_MUTATORS = ['add', 'set', 'delete', 'clear'];

function mutatorsOf(value: object): readonly string[] {
  if (value instanceof Date) return DATE_SETTERS;
  return value instanceof Map || value instanceof Set ? COLLECTION_MUTATORS : [];
}

export function readOnly(value: object): object {
  for (const method of mutatorsOf(value)) Object.defineProperty(value, method, REFUSING);
  return Object.freeze(value);
}
