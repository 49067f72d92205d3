import type { Abstract } from '@nestjs/common';
import { type ParameterList, parametersOf } from './parameters.js';
import { injectRuntime, passesThrough } from './runtime-slots.js';
import { recordWrapper } from './undecorated.js';

export type Invoke = (...args: unknown[]) => Promise<unknown>;

/** One decorated method of one instance. */
export interface BoundMethod {
  /** `Class.method`, or `Subclass/Class.method`: for messages, metric labels and shared keys. */
  readonly name: string;
  readonly instance: object;
  /** Calls the wrapped method, including any decorators written below this one. */
  readonly invoke: Invoke;
}

export interface Wrapping<Runtime> {
  /** The decorator's name, without the `@`. */
  readonly decorator: string;
  /** The provider that does the decorator's work. Each app has its own. */
  readonly runtime: Abstract<Runtime>;
  /** The decorators that this one must be written below, if a method has both. */
  readonly mustBeBelow?: readonly string[];
  /** The method's name is part of a Redis key, so start-up fails if another class has the same. */
  readonly sharesByName?: boolean;
  /**
   * Returns the function that replaces the method. It runs once for each instance of the class, on
   * the first call, so state that it creates belongs to that instance.
   */
  readonly bind: (runtime: Runtime, method: BoundMethod, parameters: ParameterList) => Invoke;
}

export interface SharedName {
  readonly decorator: string;
  readonly nameOn: (instance: object) => string;
}

export const SHARED_BY_NAME = Symbol('Shared by name');
const APPLIED = Symbol('Breakwater decorators');

/** Builds a method decorator that wraps the method and keeps its name and metadata. */
export function wrapMethod<Runtime>(wrapping: Wrapping<Runtime>) {
  const { decorator, runtime, mustBeBelow, sharesByName, bind } = wrapping;
  return (prototype: object, property: string | symbol, descriptor: PropertyDescriptor): void => {
    const name = `${prototype.constructor.name}.${String(property)}`;
    if (typeof prototype === 'function' || typeof descriptor.value !== 'function') {
      throw new TypeError(
        `@${decorator} needs an instance method, and ${String(property)} is not one.`,
      );
    }
    const method = descriptor.value as Invoke;
    const beneath = (Reflect.getOwnMetadata(APPLIED, method) ?? []) as string[];
    const misplaced = beneath.find((other) => mustBeBelow?.includes(other));
    if (misplaced) throw new TypeError(`On ${name}, write @${misplaced} above @${decorator}.`);

    // `name` was read above, because Nest's `mixin()` later gives the class a random name.
    const nameOn = ({ constructor }: object) =>
      constructor === prototype.constructor ? name : `${constructor.name}/${name}`;
    const parameters = parametersOf(prototype, property, descriptor);
    const slot = injectRuntime(prototype, runtime);
    const bound = new WeakMap<object, Invoke>();

    function bindTo(instance: Record<symbol, unknown> | undefined): Invoke {
      if (passesThrough(instance, runtime)) return method.bind(instance);
      const injected = instance?.[slot];
      if (!instance || !injected) {
        throw new Error(
          `@${decorator} on ${name} works only on an instance that Nest has finished constructing. ` +
            `List the class under providers, or in a unit test use passThrough() from 'breakwater/testing'.`,
        );
      }
      const boundMethod = { name: nameOn(instance), instance, invoke: method.bind(instance) };
      const call = bind(injected as Runtime, boundMethod, parameters);
      bound.set(instance, call);
      return call;
    }

    // Not async, which would cost every call a second promise.
    function wrapper(this: Record<symbol, unknown>, ...args: unknown[]): Promise<unknown> {
      try {
        return (bound.get(this) ?? bindTo(this))(...args);
      } catch (error) {
        // eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors -- passed on as thrown
        return Promise.reject(error);
      }
    }

    // Nest stores guards and routes as metadata on the function. Losing it would drop the guards.
    for (const key of Reflect.getOwnMetadataKeys(method)) {
      Reflect.defineMetadata(key, Reflect.getOwnMetadata(key, method), wrapper);
    }
    Reflect.defineMetadata(APPLIED, [...beneath, decorator], wrapper);
    if (sharesByName) Reflect.defineMetadata(SHARED_BY_NAME, { decorator, nameOn }, wrapper);
    Object.defineProperties(wrapper, {
      name: { value: method.name },
      length: { value: method.length },
    });
    recordWrapper(wrapper, method);
    descriptor.value = wrapper;
  };
}
