import type { Class } from './value-codec.js';

/** The data source's entity classes, which every process of the app knows by name. */
export class EntityClasses {
  constructor(readonly all: readonly Class[] = []) {}
}
