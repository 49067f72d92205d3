export * from './line.module.js';
