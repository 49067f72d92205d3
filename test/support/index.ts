export * from '../../scripts/harness/index.js';
export * from './evictions.js';
export * from './fleet.js';
export * from './noon.js';
