export * from './accounts.service.js';
export * from './auth.module.js';
export type { NewSession } from './auth.schemas.js';
export * from './sign-in.service.js';
