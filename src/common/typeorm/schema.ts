import { Inject, Injectable } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import type { DataSource } from 'typeorm';
import { migrationsOf, type PatternTables, REPLICA_TABLES } from '../database/index.js';
import { inEmptyContext, Settings } from '../lifecycle/index.js';
import { DATA_SOURCE } from './data-source.js';
import { migrate } from './migrate.js';

export const PATTERN_TABLES = Symbol('Pattern tables');

/** Runs the migrations of the app's modules, and of the patterns that it uses. */
@Injectable()
export class Schema {
  private readonly migrated = new Map<PatternTables, Promise<unknown>>();

  constructor(
    @Inject(DATA_SOURCE) private readonly dataSource: DataSource,
    @Inject(PATTERN_TABLES) private readonly patterns: readonly PatternTables[],
    private readonly modules: ModulesContainer,
    private readonly settings: Settings,
  ) {}

  async migrateAtStart(): Promise<void> {
    const used = this.patterns.filter(({ isUsed }) => isUsed);
    if (this.settings.replicaUrls.length > 0) used.push(REPLICA_TABLES);
    await migrate(this.dataSource.options, [
      ...used.flatMap(({ migrations }) => migrations),
      ...migrationsOf([...this.modules.values()].map(({ metatype }) => metatype)),
    ]);
    for (const tables of used) this.migrated.set(tables, Promise.resolve());
  }

  /** For a pattern that is first used after start-up, as by a module that is loaded lazily. */
  async ensure(tables: PatternTables): Promise<void> {
    await (this.migrated.get(tables) ?? this.migrateLate(tables));
  }

  private migrateLate(tables: PatternTables): Promise<unknown> {
    // The caller's transaction would refuse a write through another data source.
    const migrating = inEmptyContext(() => migrate(this.dataSource.options, tables.migrations));
    this.migrated.set(tables, migrating);
    migrating.catch(() => this.migrated.delete(tables));
    return migrating;
  }
}
