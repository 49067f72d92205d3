import { type Abstract, Inject, Optional } from '@nestjs/common';

/**
 * Both an injection token and the property that it is injected into. A unit test sets it to `true`,
 * which makes the decorators call their methods directly, or to a set of the runtimes whose
 * decorators are to go on working.
 */
export const PASS_THROUGH = Symbol('pass through');

export function passesThrough(
  instance: Record<symbol, unknown> | undefined,
  runtime: Abstract<unknown>,
): boolean {
  const setting = instance?.[PASS_THROUGH];
  return setting instanceof Set ? !setting.has(runtime) : setting === true;
}

const ADVICE =
  'add BreakwaterModule.forRoot() to your root module, or in a test ' +
  "BreakwaterTestingModule.forRoot() from 'breakwater/testing'";

const slots = new Map<Abstract<unknown>, symbol>();

/**
 * Maps each decorator's runtime (the provider that does its work) to the property that holds it.
 */
export const runtimeSlots: ReadonlyMap<Abstract<unknown>, symbol> = slots;

/** Makes Nest inject `runtime` into every instance of the class. Returns the property's key. */
export function injectRuntime(prototype: object, runtime: Abstract<unknown>): symbol {
  // Nest's error for a missing provider prints the symbol's description, so put the advice there.
  const slot = slots.get(runtime) ?? Symbol(ADVICE);
  slots.set(runtime, slot);
  Inject(runtime)(prototype, slot);
  // A separate flag and not a fake runtime, since a test may mock a runtime that its service calls.
  Inject(PASS_THROUGH)(prototype, PASS_THROUGH);
  Optional()(prototype, PASS_THROUGH);
  return slot;
}
