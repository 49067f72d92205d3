import { Injectable, SetMetadata } from '@nestjs/common';
import { DecoratedMethods, type MethodDecoratorFor } from '../../common/decorating/index.js';
import { Problem } from '../../common/http/index.js';

type Hook = (userId: number) => Promise<unknown>;

const ERASURE_HOOK = Symbol('OnUserErased');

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
  return SetMetadata(ERASURE_HOOK, true);
}

/** The 409 for a write that would store data about an erased user. */
export function accountErased(): Problem {
  return new Problem(409, 'account_erased', 'This account was erased.');
}

/** Calls the `@OnUserErased` methods. Their modules import this one, so it cannot import them. */
@Injectable()
export class ErasureHooks {
  constructor(private readonly methods: DecoratedMethods) {}

  async run(userId: number): Promise<void> {
    for (const { invoke } of this.methods.find(ERASURE_HOOK)) await invoke(userId);
  }
}
