import { AsyncResource } from 'node:async_hooks';
import type { ParameterList } from '../../decorating/index.js';
import { copyOf, keyId, keyOfArguments } from '../../encoding/index.js';
import type { Wanted } from '../reading/key-fetch.js';

export type KeyFunction = (...args: unknown[]) => unknown;

/** How a reader of one value gets its key from a call. */
export interface Keying {
  idOf(args: unknown[]): string;
  /**
   * Keeps the arguments for the load, which comes a round trip later. By then the caller may have
   * changed them, and another key's value would be cached under this one.
   */
  hold(args: unknown[], id: string): Wanted;
}

export function byArguments(method: string, parameters: ParameterList): Keying {
  const { arity, declared, hasDefault, isHidden } = parameters;
  if (hasDefault) throw twoKeys(method, 'has a default value for a parameter');
  return {
    idOf(args) {
      if (isHidden && (args.length < declared || args.slice(0, declared).includes(undefined))) {
        throw twoKeys(method, 'was called without an argument that may have a default value');
      }
      return keyId(keyOfArguments(args, arity));
    },
    hold(args, id) {
      const given = args.slice(0, arity);
      const snapshot = given.some((one) => typeof one === 'object') ? copyOf(given) : given;
      return { keyId: id, key: keyOfArguments(snapshot, arity), args: () => snapshot };
    },
  };
}

/**
 * With a `key` function the arguments may be anything, such as a request, and cannot be copied. So
 * the key is computed again just before the load, to check that it has not changed.
 */
export function byFunction(method: string, key: KeyFunction): Keying {
  const idOf = (args: unknown[]) => keyId(key(...args));
  return {
    idOf,
    hold(args, id) {
      const inCallersContext = AsyncResource.bind(idOf);
      const unchanged = () => {
        if (inCallersContext(args) === id) return args;
        throw new Error(
          `The key of a call of ${method} changed before it was loaded. Pass each call arguments ` +
            'of its own, and change them only after it has returned.',
        );
      };
      return { keyId: id, key: copyOf(key(...args)), args: unchanged };
    },
  };
}

function twoKeys(method: string, fault: string): TypeError {
  return new TypeError(
    `${method} ${fault}, so one value would have two keys, and a write would evict only one. ` +
      'Make every argument required, or give @CachedRead a { key } with the same defaults.',
  );
}
