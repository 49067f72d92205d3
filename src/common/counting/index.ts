export { addDays, Calendar } from './calendar.js';
export { type Counter, type CounterKey, type CounterOptions, defineCounter } from './counter.js';
export * from './counters.js';
export * from './counting.module.js';
export * from './presence/presence.js';
export * from './presence/presences.js';
export type { Ranked } from './store/redis-reads.js';
export { COUNTER_TABLES } from './migrations/index.js';
