import { TimeLimits } from '../../src/common/lifecycle/index.js';
import { BreakwaterModule } from '../../src/index.js';

/**
 * Replaces time limits in the apps that this file or `describe` starts in this process. Call it
 * before any hook that starts one. For built instances, `useFleet` takes `timeLimits`.
 */
export function useTimeLimits(limits: Partial<TimeLimits>): void {
  const providers: unknown[] = Reflect.getMetadata('providers', BreakwaterModule);
  // Of two providers with one token, Nest keeps the later.
  const override = { provide: TimeLimits, useValue: { ...new TimeLimits(), ...limits } };
  beforeAll(() => void providers.push(override));
  afterAll(() => void providers.splice(providers.indexOf(override), 1));
}
