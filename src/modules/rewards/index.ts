export * from './rewards.module.js';
