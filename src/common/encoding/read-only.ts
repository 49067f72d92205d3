/** `Object.freeze` does not protect a Date, Map or Set, so their mutators are replaced to throw. */
function refusing(methods: readonly string[]): PropertyDescriptorMap {
  const value = () => {
    throw new TypeError('A cached value is shared between callers. Change a copy of it.');
  };
  return Object.fromEntries(methods.map((method) => [method, { value }]));
}

const DATE_SETTERS = refusing(
  Object.getOwnPropertyNames(Date.prototype).filter((method) => method.startsWith('set')),
);
const COLLECTION_MUTATORS = refusing(['add', 'set', 'delete', 'clear']);

export function readOnly(value: object): object {
  if (value instanceof Date) Object.defineProperties(value, DATE_SETTERS);
  else if (value instanceof Map || value instanceof Set) {
    Object.defineProperties(value, COLLECTION_MUTATORS);
  }
  return Object.freeze(value);
}
