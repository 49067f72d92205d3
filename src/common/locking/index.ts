export * from './locking.module.js';
