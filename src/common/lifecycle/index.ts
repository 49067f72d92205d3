export * from './duration.js';
export * from './failed-start.module.js';
export * from './periodic-tasks.js';
export * from './scope.js';
export * from './settings.js';
export * from './shutdown.js';
export * from './unsettled-work.js';
export * from './with-timeout.js';
