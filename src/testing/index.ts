// `breakwater/testing`. It depends on no test runner.
export { BreakwaterTestingModule } from './breakwater-testing.module.js';
export { passThrough } from './pass-through.js';
export { settle } from './settle.js';
