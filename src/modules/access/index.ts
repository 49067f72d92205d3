export * from './for-admins.js';
