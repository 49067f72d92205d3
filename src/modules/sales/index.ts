export * from './sales.module.js';
