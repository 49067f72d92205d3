export * from './reservation-drain.js';
export * from './reservations.module.js';
export { reservationStateSchema } from './reservations.schemas.js';
export * from './reservations.service.js';
export * from './wish.js';
export * from './withdrawals.js';
