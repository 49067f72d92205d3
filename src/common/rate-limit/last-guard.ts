import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { GUARDS_METADATA } from '@nestjs/common/constants.js';
import { enhancersOf } from '../entry-points/index.js';

type Step = () => Promise<void>;

/** Keyed by the context, since Nest passes the same one to all the guards of a call. */
const postponed = new WeakMap<ExecutionContext, Step[]>();

/**
 * A guard that is placed last, and runs the steps that `afterOtherGuards` postponed. An interceptor
 * would be too late for an `@Sse()` route, whose status and headers Nest sends without waiting for
 * interceptors.
 */
export const lastGuard: CanActivate = {
  async canActivate(context) {
    for (const step of postponed.get(context) ?? []) await step();
    return true;
  },
};

/** Postpones `step` until `lastGuard` runs. If the method lacks that guard, `step` runs now. */
export async function afterOtherGuards(context: ExecutionContext, step: Step): Promise<void> {
  if (!enhancersOf(GUARDS_METADATA, context.getHandler()).includes(lastGuard)) return step();
  postponed.set(context, [...(postponed.get(context) ?? []), step]);
}
