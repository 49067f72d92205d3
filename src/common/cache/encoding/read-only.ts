/** `Object.freeze` does not reach what a Date, Map or Set holds, so their mutators are shadowed. */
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

export function readOnly<T extends Date | Map<unknown, unknown> | Set<unknown>>(value: T): T {
  const mutators = value instanceof Date ? DATE_SETTERS : COLLECTION_MUTATORS;
  return Object.freeze(Object.defineProperties(value, mutators));
}
