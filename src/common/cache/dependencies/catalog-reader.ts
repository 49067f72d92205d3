import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../../database/index.js';
import { inEmptyContext } from '../../lifecycle/index.js';
import type { Catalog } from './catalog.js';
import { FollowedTables } from './followed-tables.js';
import { readCatalog } from './read-catalog.js';

/** Statements that may change a table, a view, a foreign key or a trigger. */
export const CHANGES_SCHEMA = /^(?:\s|\/\*.*?\*\/|\/\*!\d*)*(alter|create|drop|rename)\b/is;
const LONGEST_AGE_MS = 30_000;

/** Keeps `FollowedTables.catalog` up to date. */
@Injectable()
export class CatalogReader {
  private readAt = -Infinity;

  constructor(
    private readonly database: DatabaseAdapter,
    private readonly followed: FollowedTables,
  ) {}

  /** Another program's DDL is seen only by the binlog's leader, so an app that writes reads again. */
  start(): void {
    this.database.watchWrites({
      committed: (statements) => {
        const isOld = performance.now() - this.readAt > LONGEST_AGE_MS;
        if (!isOld && !statements.some((sql) => CHANGES_SCHEMA.test(sql))) return;
        // After a failure the older catalog stays in use.
        inEmptyContext(() => this.read()).catch(() => {});
      },
    });
  }

  async read(): Promise<Catalog> {
    const startedAt = (this.readAt = performance.now());
    const catalog = await readCatalog(this.database, this.followed.names);
    // A read that began later may have ended first.
    if (startedAt === this.readAt || this.followed.catalog.data.database === '') {
      this.followed.catalog = catalog;
    }
    return catalog;
  }
}
