export * from './counters.module.js';
export * from './views.service.js';
