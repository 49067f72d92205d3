export * from './counting.module.js';
