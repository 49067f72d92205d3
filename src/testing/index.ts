// `breakwater/testing`. It depends on no test runner.
export {
  BreakwaterTestingModule,
  type BreakwaterTestingOptions,
} from './breakwater-testing.module.js';
export { passThrough } from './pass-through.js';
export { settle } from './settle.js';
