import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../../database/index.js';
import { PeriodicTasks } from '../../lifecycle/index.js';
import { CacheRegistry } from '../cache-registry.js';
import type { Catalog } from './catalog.js';
import { FollowedTables } from './followed-tables.js';
import { readCatalog } from './read-catalog.js';

/** Statements that may change a table, a view, a foreign key or a trigger. */
export const CHANGES_SCHEMA = /^(?:\s|\/\*.*?\*\/|\/\*!\d*)*(alter|create|drop|rename)\b/is;
/** Without the binlog, nothing tells of another program's DDL. */
const LONGEST_AGE_MS = 30_000;

/** Keeps `FollowedTables.catalog` up to date. */
@Injectable()
export class CatalogReader {
  /** When the read began that the current catalog comes from. */
  private readAt = -Infinity;
  private outdatedAt = -Infinity;

  constructor(
    private readonly database: DatabaseAdapter,
    private readonly followed: FollowedTables,
    private readonly caches: CacheRegistry,
    private readonly tasks: PeriodicTasks,
  ) {}

  start(): void {
    this.tasks.schedule('schema of the caches', '500ms', () => this.readIfOutdated());
    const outdate = () => {
      this.outdatedAt = performance.now();
    };
    this.followed.onSchemaChange(outdate);
    this.database.watchWrites({
      committed: (statements) => statements.some((sql) => CHANGES_SCHEMA.test(sql)) && outdate(),
    });
  }

  async readIfOutdated(): Promise<void> {
    if (this.followed.dependencies.length === 0) return;
    const isOld = !this.followed.isCurrent() && performance.now() - this.readAt > LONGEST_AGE_MS;
    if (isOld || this.outdatedAt >= this.readAt) await this.read();
  }

  async read(): Promise<Catalog> {
    const startedAt = performance.now();
    const catalog = await readCatalog(this.database, this.followed.names);
    // A read that began later may have ended first.
    if (startedAt < this.readAt) return catalog;
    const before = this.caches.all().map((cache) => ({ cache, rules: cache.stamps.rules }));
    this.readAt = startedAt;
    this.followed.catalog = catalog;
    // The entries in L2 have the old rules in their stamps, and are refused when they are read.
    for (const { cache, rules } of before) if (cache.stamps.rules !== rules) cache.evict({});
    return catalog;
  }
}
