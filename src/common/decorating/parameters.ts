import { undecorated } from './undecorated.js';

export interface ParameterList {
  /** How many arguments the method takes. `Infinity` with a rest parameter, or if unknown. */
  readonly arity: number;
  /** How many parameters the compiler's metadata lists, or 0 if there is no metadata. */
  readonly declared: number;
  readonly hasDefault: boolean;
  /** Whether another library seems to have wrapped the method, which would hide a default value. */
  readonly isHidden: boolean;
}

/** What can be known of a method's parameters, from the compiler's metadata and from its source. */
export function parametersOf(
  prototype: object,
  property: string | symbol,
  descriptor: PropertyDescriptor,
): ParameterList {
  // Tolerate a decorator on something other than a method: `wrapMethod` reports that mistake.
  const method = undecorated((descriptor?.value ?? Function.prototype) as () => unknown);
  const types = Reflect.getMetadata('design:paramtypes', prototype, property) as
    unknown[] | undefined;
  const source = String(method).replace(/\/\*[^]*?\*\/|\/\/.*/g, '');
  // Take the text up to the first `)`. If that cuts the list short, it has a default's `=` by then.
  const list = /\(([^)]*)/.exec(source)?.[1] ?? '';
  const hasRest = list.includes('...') || (list.trim() === '' && /\barguments\b/.test(source));
  // `length` stops at the first parameter that has a default, or is the rest.
  const isShort = types !== undefined && method.length < types.length;
  return {
    arity: types && !(isShort && hasRest) ? types.length : Infinity,
    declared: types?.length ?? 0,
    hasDefault: list.includes('=') || (isShort && !hasRest),
    isHidden: isShort && hasRest && method.length === 0,
  };
}

/** Throws on a second argument, which a decorator that merges callers' lists would have to drop. */
export function assertOnlyList(method: string, args: readonly unknown[], arity: number): void {
  if (args.length < 2 || args.slice(1, arity).every((arg) => arg === undefined)) return;
  throw new TypeError(
    `${method} is called with the items of several callers, so it takes one list and nothing ` +
      'else. Put what else it needs into each item.',
  );
}
