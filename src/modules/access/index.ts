export * from './for-admins.js';
export * from './scopes.js';
export * from './staff.js';
export * from './tokens.js';
