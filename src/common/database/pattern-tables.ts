import type { MigrationClass } from './migrations.js';

/** The tables of one of Breakwater's patterns, which an app gets only if it uses that pattern. */
export class PatternTables {
  /** Set when this process defines one of the pattern's caches, counters or buffers. */
  isUsed = false;

  constructor(readonly migrations: readonly MigrationClass[]) {}
}
