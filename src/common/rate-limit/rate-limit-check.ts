import { Injectable, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService, MetadataScanner } from '@nestjs/core';
import { type EntryPoint, entryPointOf } from '../entry-points/index.js';
import { allowanceOf, type RateLimitRule } from './define-rate-limit.js';
import { rulesOn } from './rate-limit.decorator.js';

const LIMITED: EntryPoint[] = ['an HTTP route', 'a GraphQL query or mutation'];
/** By default, Nest does not apply a class's guards and interceptors to these. */
const NOT_COVERED_BY_CLASS: EntryPoint[] = ['a plain method', 'a GraphQL field resolver'];

const ADVICE =
  'It limits only HTTP routes and GraphQL queries and mutations. Move it to those, or call ' +
  'RateLimits.enforce(rule, key) in the method.';

/**
 * Fails start-up if `@RateLimit` is on a method where it would never run or would have no HTTP
 * request, or if two rules have the same name and different limits.
 */
@Injectable()
export class RateLimitCheck implements OnModuleInit {
  private readonly firstUses = new Map<string, { rule: RateLimitRule; place: string }>();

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
    const classRules = rulesOn(owner);
    for (const rule of classRules) this.checkName(rule, owner.name);
    const isClassLimited = classRules.length > 0;
    let limitsSomething = isController;
    for (const property of this.scanner.getAllMethodNames(prototype)) {
      const method = Reflect.get(prototype, property) as object;
      const methodRules = rulesOn(method);
      for (const rule of methodRules) this.checkName(rule, `${owner.name}.${property}`);
      const isMethodLimited = methodRules.length > 0;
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

  private checkName(rule: RateLimitRule, place: string): void {
    const first = this.firstUses.get(rule.name) ?? { rule, place };
    this.firstUses.set(rule.name, first);
    if (allowanceOf(first.rule) === allowanceOf(rule)) return;
    throw new Error(
      `Two rate limits are named "${rule.name}", on ${first.place} and ${place}, and their limits ` +
        'differ. Rename one, or call defineRateLimit once and import its result in both places.',
    );
  }
}
