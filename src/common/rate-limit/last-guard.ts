import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { GUARDS_METADATA } from '@nestjs/common/constants.js';
import { enhancersOf } from '../entry-points/index.js';

type Step = () => Promise<void>;

/** Nest gives all the guards of one call the same context. */
const postponed = new WeakMap<ExecutionContext, Step[]>();

/**
 * Runs the steps that wait for a call's other guards. An interceptor would be too late for an
 * `@Sse()` route, whose status and headers Nest sends without waiting for interceptors.
 */
export const lastGuard: CanActivate = {
  async canActivate(context) {
    for (const step of postponed.get(context) ?? []) await step();
    return true;
  },
};

/** Leaves `step` to `lastGuard`. On a method without that guard, it runs now and is not lost. */
export async function afterOtherGuards(context: ExecutionContext, step: Step): Promise<void> {
  if (!enhancersOf(GUARDS_METADATA, context.getHandler()).includes(lastGuard)) return step();
  postponed.set(context, [...(postponed.get(context) ?? []), step]);
}
