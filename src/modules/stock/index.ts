export * from './stock.module.js';
