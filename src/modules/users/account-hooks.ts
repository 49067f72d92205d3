import { Injectable, SetMetadata } from '@nestjs/common';
import { DecoratedMethods, type MethodDecoratorFor } from '../../common/decorating/index.js';
import { Problem } from '../../common/http/index.js';

type Hook = (userId: number) => Promise<unknown>;

const HOOKS = { erased: Symbol('OnUserErased'), disabled: Symbol('OnUserDisabled') };

/**
 * Calls a provider's method when a user is erased, inside that transaction, to remove the personal
 * data that its module keeps. An error undoes the erasure. A user may be erased more than once.
 *
 * @example
 * @OnUserErased()
 * async forget(userId: number): Promise<void> {
 *   await this.addresses.delete({ userId });
 * }
 */
export function OnUserErased(): MethodDecoratorFor<
  Hook,
  "Make this method async, taking the user's id"
> {
  return SetMetadata(HOOKS.erased, true);
}

/** Like `@OnUserErased()`, for a user who is disabled. */
export function OnUserDisabled(): ReturnType<typeof OnUserErased> {
  return SetMetadata(HOOKS.disabled, true);
}

/** The 409 for a write that would store data about an erased user. */
export function accountErased(): Problem {
  return new Problem(409, 'account_erased', 'This account was erased.');
}

/** Calls the methods with those decorators. Their modules import this one, so it cannot import them. */
@Injectable()
export class AccountHooks {
  constructor(private readonly methods: DecoratedMethods) {}

  async run(event: keyof typeof HOOKS, userId: number): Promise<void> {
    for (const { invoke } of this.methods.find(HOOKS[event])) await invoke(userId);
  }
}
