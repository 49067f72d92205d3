import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { CacheDefinition } from '../define-cache.js';
import { Catalog } from './catalog.js';
import { commonTagOf, type Dependency } from './dependency.js';

/** The promise for other programs' writes. A binlog that is further behind counts as late. */
const FOLLOWED_WITHIN_MS = 2_000;

/** The tables that this app's caches depend on. They are fixed at start-up. */
@Injectable()
export class FollowedTables {
  dependencies: readonly Dependency[] = [];
  catalog = Catalog.EMPTY;
  /** Instances with the same dependencies share a binlog follower. During a deploy there may be two. */
  followerName = '';
  /** Whatever was written to these tables before this moment has been evicted here. */
  appliedAt = -Infinity;
  /** The names of all followers that are up to date, also those of other versions of the app. */
  liveFollowers: readonly string[] = [];
  private readonly schemaListeners: (() => void)[] = [];

  get isFixed(): boolean {
    return this.followerName !== '';
  }

  get names(): string[] {
    return [...new Set(this.dependencies.map(({ table }) => table))];
  }

  /** Whether the binlog is being followed, and is not late. */
  isCurrent(now = performance.now()): boolean {
    return now - this.appliedAt < FOLLOWED_WITHIN_MS;
  }

  /** @param ages For each follower, how long before `moment` it was last up to date, in milliseconds. */
  noteHeartbeats(ages: ReadonlyMap<string, number>, moment: number): void {
    this.appliedAt = moment - (ages.get(this.followerName) ?? Infinity);
    this.liveFollowers = [...ages].flatMap(([name, age]) => (age < FOLLOWED_WITHIN_MS ? name : []));
  }

  onSchemaChange(listener: () => void): void {
    this.schemaListeners.push(listener);
  }

  schemaMayHaveChanged(): void {
    for (const listener of this.schemaListeners) listener();
  }

  fix(definitions: readonly CacheDefinition[]): void {
    this.dependencies = definitions.flatMap(({ dependencies }) => dependencies);
    const all = new Set(this.dependencies.map((one) => `${one.table} ${commonTagOf(one)}`));
    const text = [...all].sort().join();
    this.followerName = createHash('sha256').update(text).digest('hex').slice(0, 16);
  }

  /** Refuses a cache that was not known at start-up, if it depends on a table. */
  assertCanAdd({ name, tables }: CacheDefinition): void {
    if (tables.length === 0 || !this.isFixed) return;
    throw new Error(
      `The cache "${name}" or one of its tables (${tables.join(', ')}) was not known when the app ` +
        "started, so writes would not evict it. Check the tables' names, define the cache at the " +
        'top of a file that the app imports, and list any class that decorates with it as a provider.',
    );
  }
}
