export * from './reservations.module.js';
export * from './reservations.service.js';
