import type { NestInterceptor, Type } from '@nestjs/common';

/**
 * A global interceptor that only watches, as one for tracing or error reports does: its class, its
 * instance, or the name of its class if a package does not export that.
 */
export type PassiveInterceptor = Type<NestInterceptor> | NestInterceptor | string;

const HOW_TO_DECLARE_PASSIVE =
  'If a global interceptor only watches, as for tracing or error reports, list its class or the ' +
  "class's name in the passiveInterceptors option of serve() or createApp().";

/** A subclass of a declared class is not passive, since it may do more than its parent. */
export function isPassive(
  interceptor: NestInterceptor,
  declared: readonly PassiveInterceptor[],
): boolean {
  const { constructor } = interceptor;
  return declared.some(
    (one) => one === interceptor || one === constructor || one === constructor.name,
  );
}

/** What to add to the warning that fast paths are off, if a global interceptor may be the cause. */
export function adviceOnInterceptors(
  interceptors: readonly NestInterceptor[],
  declared: readonly PassiveInterceptor[],
): string[] {
  if (interceptors.every((one) => isPassive(one, declared))) return [];
  const unmatched = declared
    .filter((entry) => typeof entry === 'string')
    .filter((name) => !interceptors.some((one) => isPassive(one, [name])));
  return [
    HOW_TO_DECLARE_PASSIVE,
    ...unmatched.map((name) => `It lists "${name}", but no global interceptor has that name.`),
  ];
}
