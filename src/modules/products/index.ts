export * from './products.module.js';
