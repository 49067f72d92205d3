import type { GUARDS_METADATA, INTERCEPTORS_METADATA } from '@nestjs/common/constants.js';
import { type DiscoveryService, MetadataScanner } from '@nestjs/core';

type EnhancerKind = typeof GUARDS_METADATA | typeof INTERCEPTORS_METADATA;

/**
 * Moves a guard or an interceptor to the end of its list, on each method that `needsIt`. A
 * decorator cannot do this, since the decorators written above it append theirs afterwards.
 *
 * Call it from a module's constructor: Nest builds its routes before `onModuleInit`.
 */
export function placeLast(
  discovery: DiscoveryService,
  kind: EnhancerKind,
  enhancer: object,
  needsIt: (method: object, owner: object) => boolean,
): void {
  const scanner = new MetadataScanner();
  for (const { metatype } of [...discovery.getControllers(), ...discovery.getProviders()]) {
    const prototype = metatype?.prototype as object | undefined;
    if (!metatype || !prototype) continue;
    for (const property of scanner.getAllMethodNames(prototype)) {
      const method = Reflect.get(prototype, property) as object;
      if (!needsIt(method, metatype)) continue;
      const others = enhancersOf(kind, method).filter((other) => other !== enhancer);
      Reflect.defineMetadata(kind, [...others, enhancer], method);
    }
  }
}

/** A method's own guards or interceptors, in the order in which Nest runs them. */
export function enhancersOf(kind: EnhancerKind, method: object): readonly object[] {
  return (Reflect.getMetadata(kind, method) ?? []) as object[];
}
