export * from './cached-for-display.decorator.js';
export * from './display-cache.module.js';
export * from './display-memory.js';
export * from './kept-figures.decorator.js';
export type { RecentResults } from './recent-results.js';
