// Replaces time limits in a built instance: node --import=<this file's URL>?limits=<JSON>
import { BreakwaterModule } from '../../dist/breakwater.module.js';
import { TimeLimits } from '../../dist/common/lifecycle/index.js';

const limits = JSON.parse(new URL(import.meta.url).searchParams.get('limits'));

// Of two providers with one token, Nest keeps the later.
Reflect.getMetadata('providers', BreakwaterModule).push({
  provide: TimeLimits,
  useValue: { ...new TimeLimits(), ...limits },
});
