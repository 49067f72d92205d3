import type { CacheDefinition } from './define-cache.js';

/** Evicts for what happens in the database itself, such as another program's write. */
export abstract class TableWatcher {
  /** Leaves out the caches whose tables the database lacks, which may be another app's. */
  abstract selectOwn(caches: readonly CacheDefinition[]): Promise<readonly CacheDefinition[]>;

  /** Rejects if the caches are set up in a way that cannot be kept fresh. */
  abstract check(caches: readonly CacheDefinition[]): Promise<void>;

  abstract start(): Promise<void>;

  /** Resolves once what has been written so far is evicted here. */
  abstract settle(): Promise<void>;
}

/** For `dataSource: false`, where there is no table to watch. */
export class NoTableWatcher implements TableWatcher {
  selectOwn(caches: readonly CacheDefinition[]): Promise<readonly CacheDefinition[]> {
    return Promise.resolve(caches);
  }

  check(caches: readonly CacheDefinition[]): Promise<void> {
    const dependent = caches.find(({ tables }) => tables.length > 0);
    if (!dependent) return Promise.resolve();
    return Promise.reject(
      new Error(
        `The cache "${dependent.name}" names a table, which needs MySQL and its binlog, but ` +
          'BreakwaterModule has dataSource: false. Give it tags in place of dependsOn and table, ' +
          'and evict from each write.',
      ),
    );
  }

  start(): Promise<void> {
    return Promise.resolve();
  }

  settle(): Promise<void> {
    return Promise.resolve();
  }
}
