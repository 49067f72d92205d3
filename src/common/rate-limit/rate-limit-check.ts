import { Injectable, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService, MetadataScanner } from '@nestjs/core';
import { type EntryPoint, entryPointOf } from '../entry-points/index.js';
import { RATE_LIMITED } from './rate-limit.decorator.js';

const LIMITED: EntryPoint[] = ['an HTTP route', 'a GraphQL query or mutation'];
/** By default, Nest does not apply a class's guards and interceptors to these. */
const NOT_COVERED_BY_CLASS: EntryPoint[] = ['a plain method', 'a GraphQL field resolver'];

const ADVICE =
  'It limits only HTTP routes and GraphQL queries and mutations. Move it to those, or call ' +
  'RateLimits.enforce(rule, key) in the method.';

/** Stops the start if a `@RateLimit` stands where it would never run, or would have no request. */
@Injectable()
export class RateLimitCheck implements OnModuleInit {
  constructor(
    private readonly discovery: DiscoveryService,
    private readonly scanner: MetadataScanner,
  ) {}

  onModuleInit(): void {
    for (const { instance } of this.discovery.getControllers()) this.check(instance, true);
    for (const { instance } of this.discovery.getProviders()) this.check(instance, false);
  }

  private check(instance: unknown, isController: boolean): void {
    if (typeof instance !== 'object' || instance === null) return;
    const prototype = Object.getPrototypeOf(instance) as object | null;
    if (typeof prototype?.constructor !== 'function') return;
    const owner = prototype.constructor;
    const isClassLimited = Reflect.hasMetadata(RATE_LIMITED, owner);
    let limitsSomething = isController;
    for (const property of this.scanner.getAllMethodNames(prototype)) {
      const method = Reflect.get(prototype, property) as object;
      const isMethodLimited = Reflect.hasMetadata(RATE_LIMITED, method);
      if (!isMethodLimited && !isClassLimited) continue;
      const entryPoint = entryPointOf(method, owner);
      if (LIMITED.includes(entryPoint)) limitsSomething = true;
      else if (isMethodLimited || !NOT_COVERED_BY_CLASS.includes(entryPoint)) {
        throw new TypeError(
          `@RateLimit cannot limit ${owner.name}.${property}, which is ${entryPoint}. ${ADVICE}`,
        );
      }
    }
    if (isClassLimited && !limitsSomething) {
      throw new TypeError(`@RateLimit has nothing to limit in ${owner.name}. ${ADVICE}`);
    }
  }
}
