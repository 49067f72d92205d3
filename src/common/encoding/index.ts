export * from './encodings.js';
export * from './entity-classes.js';
export * from './fold-covers.js';
export * from './fold-text.js';
export * from './key-id.js';
export { isIterator } from './object-kind.js';
export * from './private-copies.js';
export { type Class, type SharedValue, ValueCodec } from './value-codec.js';
