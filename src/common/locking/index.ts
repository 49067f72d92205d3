export * from './locked.decorator.js';
export * from './locking.module.js';
export * from './locks.js';
