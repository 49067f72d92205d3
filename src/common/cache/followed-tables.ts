import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Settings } from '../lifecycle/index.js';
import type { CacheDefinition, CacheTable } from './define-cache.js';

export interface FollowedCache {
  readonly cache: string;
  readonly table: CacheTable<unknown>;
}

/** The tables whose changes in the binlog evict this app's caches. They are fixed at start-up. */
@Injectable()
export class FollowedTables {
  caches: readonly FollowedCache[] = [];
  /** Instances with the same tables share a binlog follower. During a deploy there may be two. */
  followerName = '';
  /** Whatever other programs wrote to these tables before this moment has been evicted here. */
  appliedAt = -Infinity;

  constructor(private readonly settings: Settings) {}

  fix(definitions: readonly CacheDefinition[]): void {
    this.caches = definitions.flatMap(({ name, table }) => (table ? { cache: name, table } : []));
    const pairs = this.caches.map(({ cache, table }) => `${cache} ${table.name}`);
    this.followerName = createHash('sha256').update(pairs.sort().join()).digest('hex').slice(0, 16);
  }

  /** Refuses a cache that was not known at start-up, if it counts on the binlog. */
  assertCanAdd({ name, table }: CacheDefinition): void {
    if (!table || !this.followerName || !this.settings.binlog) return;
    throw new Error(
      `The cache "${name}" or its table "${table.name}" was not known when the app started, so ` +
        "other programs' writes would not evict it. Check the table's name, define the cache at the " +
        'top of a file that the app imports, and list any class that decorates with it as a provider.',
    );
  }
}
