export * from './counters.module.js';
