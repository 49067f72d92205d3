export * from './reservations.module.js';
