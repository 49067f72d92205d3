import { undecorated } from './undecorated.js';

export interface ParameterList {
  /** How many arguments count. `Infinity` with a rest parameter, or if it is not known. */
  readonly arity: number;
  /** 0 if it is not known. */
  readonly declared: number;
  readonly hasDefault: boolean;
  /** Whether another library's wrapper may be hiding a default value. */
  readonly isHidden: boolean;
}

/** What can be known of a method's parameters, from the compiler's metadata and from its source. */
export function parametersOf(
  prototype: object,
  property: string | symbol,
  descriptor: PropertyDescriptor,
): ParameterList {
  // What is not a method is refused by `wrapMethod`.
  const method = undecorated((descriptor?.value ?? Function.prototype) as () => unknown);
  const types = Reflect.getMetadata('design:paramtypes', prototype, property) as
    unknown[] | undefined;
  const source = String(method).replace(/\/\*[^]*?\*\/|\/\/.*/g, '');
  // Without a default value, no `)` or `=` can come before the end of the list.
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

/** For a decorator that calls its method with one list, and would lose any other argument. */
export function assertOnlyList(method: string, args: readonly unknown[], arity: number): void {
  if (args.length < 2 || args.slice(1, arity).every((arg) => arg === undefined)) return;
  throw new TypeError(
    `${method} is called with the items of several callers, so it takes one list and nothing ` +
      'else. Put what else it needs into each item.',
  );
}
