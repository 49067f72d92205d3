import { type Abstract, Inject, Optional } from '@nestjs/common';

/** A property and its provider's token. A unit test makes it `true`: decorators then just call the method. */
export const PASS_THROUGH = Symbol('pass through');

const ADVICE =
  'add BreakwaterModule.forRoot() to your root module, or in a test ' +
  "BreakwaterTestingModule.forRoot() from 'breakwater/testing'";

const slots = new Map<Abstract<unknown>, symbol>();

/** The services that decorators have asked for, each with the property that Nest injects it into. */
export const runtimeSlots: ReadonlyMap<Abstract<unknown>, symbol> = slots;

/** Has Nest inject `runtime` into every instance of the class, and returns the property. */
export function injectRuntime(prototype: object, runtime: Abstract<unknown>): symbol {
  // Nest prints the description when it cannot resolve the property.
  const slot = slots.get(runtime) ?? Symbol(ADVICE);
  slots.set(runtime, slot);
  Inject(runtime)(prototype, slot);
  // Apart from the runtimes, since a test may stand in for one that its service also calls.
  Inject(PASS_THROUGH)(prototype, PASS_THROUGH);
  Optional()(prototype, PASS_THROUGH);
  return slot;
}
