export * from '../../scripts/harness/index.js';
export * from './fleet.js';
