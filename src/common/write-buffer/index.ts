export * from './write-buffer.module.js';
