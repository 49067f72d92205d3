export * from './cached-for-display.decorator.js';
export * from './display-cache.module.js';
