export * from './decorated-methods.js';
export * from './method-types.js';
export * from './parameters.js';
export * from './runtime-slots.js';
export { undecorated } from './undecorated.js';
export * from './wrap-method.js';
