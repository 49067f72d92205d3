import { Injectable, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService, MetadataScanner } from '@nestjs/core';
import { type BoundMethod, type Invoke, SHARED_BY_NAME, type SharedName } from './wrap-method.js';

export interface DecoratedMethod<Metadata> extends BoundMethod {
  readonly metadata: Metadata;
  /** The function on the prototype, which carries the rest of the method's metadata. */
  readonly handler: Invoke;
  /**
   * If false, `instance` is only Nest's placeholder for the class, and `invoke` must not be used.
   */
  readonly isOnSingleton: boolean;
}

/** Finds the app's methods that carry a metadata key. Call it in `onModuleInit` or later. */
@Injectable()
export class DecoratedMethods implements OnModuleInit {
  constructor(
    private readonly discovery: DiscoveryService,
    private readonly scanner: MetadataScanner,
  ) {}

  onModuleInit(): void {
    const classes = new Map<string, unknown>();
    for (const { instance, metadata } of this.findInAnyScope<SharedName>(SHARED_BY_NAME)) {
      const name = metadata.nameOn(instance);
      if ((classes.get(name) ?? instance.constructor) !== instance.constructor) {
        throw new Error(
          `@${metadata.decorator} cannot tell two methods named ${name} apart. Rename one.`,
        );
      }
      classes.set(name, instance.constructor);
    }
  }

  /** Finds methods that Breakwater will call itself. Throws if one is not on a singleton. */
  find<Metadata>(key: symbol): DecoratedMethod<Metadata>[] {
    return this.findInAnyScope<Metadata>(key).map(assertOnSingleton);
  }

  findInAnyScope<Metadata>(key: symbol): DecoratedMethod<Metadata>[] {
    return [...this.instances()].flatMap(([instance, isOnSingleton]) => {
      const prototype = Object.getPrototypeOf(instance) as object;
      return this.scanner.getAllMethodNames(prototype).flatMap((property) => {
        const handler = Reflect.get(prototype, property) as Invoke;
        const metadata = Reflect.getMetadata(key, handler) as Metadata | undefined;
        if (metadata === undefined) return [];
        const name = `${instance.constructor.name}.${property}`;
        return { name, instance, handler, metadata, isOnSingleton, invoke: handler.bind(instance) };
      });
    });
  }

  /** Maps every provider and controller to whether it is a singleton. */
  private instances(): Map<object, boolean> {
    const instances = new Map<object, boolean>();
    for (const wrapper of [...this.discovery.getProviders(), ...this.discovery.getControllers()]) {
      const instance: unknown = wrapper.instance;
      if (typeof instance !== 'object' || instance === null) continue;
      instances.set(instance, wrapper.isDependencyTreeStatic() && !wrapper.isTransient);
    }
    return instances;
  }
}

export function assertOnSingleton<Method extends DecoratedMethod<unknown>>(method: Method): Method {
  if (method.isOnSingleton) return method;
  throw new Error(
    `Breakwater cannot call ${method.name}, since its class is transient, request-scoped or ` +
      'depends on one that is request-scoped. Move the method to a singleton provider.',
  );
}
