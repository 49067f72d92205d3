import { Controller } from '@nestjs/common';

export interface RouteParts {
  /** As they would be written, from the top. */
  onMethod: any[];
  onClass?: any[];
  parameters?: ParameterDecorator[];
  controller?: object;
  method?: (...args: any[]) => unknown;
}

/** A controller `Things` with one method, `find`, decorated in the order that the compiler uses. */
export function controllerOf(path: string, parts: RouteParts) {
  const { onMethod, onClass = [], parameters = [], controller, method = () => ({}) } = parts;
  class Things {
    find(...args) {
      return method(...args);
    }
  }
  const onParameters = parameters.map(
    (decorate, index) => (prototype, property) => void decorate(prototype, property, index),
  );
  const { prototype } = Things;
  const declared = Object.getOwnPropertyDescriptor(prototype, 'find');
  const decorated = Reflect.decorate([...onMethod, ...onParameters], prototype, 'find', declared);
  Object.defineProperty(prototype, 'find', decorated);
  Reflect.decorate([Controller({ path, ...controller }), ...onClass], Things);
  return Things;
}

/** A decorator from another library: it wraps the method, keeps its metadata and adds none. */
export function Wrapped(around: (call: () => unknown) => unknown): MethodDecorator {
  return (_prototype, _property, descriptor: PropertyDescriptor) => {
    const method = descriptor.value;
    descriptor.value = function (...args) {
      return around(() => method.apply(this, args));
    };
    for (const key of Reflect.getMetadataKeys(method)) {
      Reflect.defineMetadata(key, Reflect.getMetadata(key, method), descriptor.value);
    }
  };
}
