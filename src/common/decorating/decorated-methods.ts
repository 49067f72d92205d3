import { Injectable } from '@nestjs/common';
import { DiscoveryService, MetadataScanner } from '@nestjs/core';
import type { BoundMethod, Invoke } from './wrap-method.js';

export interface DecoratedMethod<Metadata> extends BoundMethod {
  readonly metadata: Metadata;
  /** The function on the prototype, which carries the rest of the method's metadata. */
  readonly handler: Invoke;
}

/** Finds the app's methods that were marked with `SetMetadata`. Ask from `onModuleInit` on. */
@Injectable()
export class DecoratedMethods {
  constructor(
    private readonly discovery: DiscoveryService,
    private readonly scanner: MetadataScanner,
  ) {}

  find<Metadata>(key: symbol): DecoratedMethod<Metadata>[] {
    return this.instances().flatMap((instance) =>
      this.scanner
        .getAllMethodNames(Object.getPrototypeOf(instance) as object)
        .flatMap((property) => {
          const handler = Reflect.get(
            Object.getPrototypeOf(instance) as object,
            property,
          ) as Invoke;
          const metadata = Reflect.getMetadata(key, handler) as Metadata | undefined;
          if (metadata === undefined) return [];
          const name = `${instance.constructor.name}.${property}`;
          return { name, instance, handler, metadata, invoke: handler.bind(instance) };
        }),
    );
  }

  private instances(): object[] {
    const singletons = [...this.discovery.getProviders(), ...this.discovery.getControllers()]
      .filter((wrapper) => wrapper.isDependencyTreeStatic() && !wrapper.isTransient)
      .map((wrapper): unknown => wrapper.instance)
      .filter((instance) => typeof instance === 'object' && instance !== null);
    return [...new Set(singletons)];
  }
}
