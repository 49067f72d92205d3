export * from './entry-points.js';
