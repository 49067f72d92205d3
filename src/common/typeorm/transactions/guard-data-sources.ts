// Patches that apply to every data source in the process, and only inside a decorated method.
import { DataSource, type QueryRunner, type ReplicationMode, SelectQueryBuilder } from 'typeorm';
import { mayWrite } from './may-write.js';

/** What one Nest app knows about the code that is running in the current async context. */
export interface CurrentWork {
  /** The query runner of the transaction that a decorated method is in. */
  runner(): QueryRunner | undefined;
  /** Whether the code is a cache's loader, whose result will be cached. */
  isLoad(): boolean;
  /** Called for each statement, just after it has been handed to its query runner. */
  onStatement(runner: QueryRunner, sql: string, result: Promise<unknown>): void;
}

type Method = (this: unknown, ...args: unknown[]) => Promise<unknown>;

const apps = new Set<CurrentWork>();
let isPatched = false;

/**
 * Refuses a write that would bypass a decorated method's transaction. Also makes a cache's loader
 * skip TypeORM's result cache and replicas, which may hold old data. Returns a function that turns
 * both off for this app.
 */
export function guardDataSources(app: CurrentWork): () => void {
  if (!isPatched) {
    guardQueryRunners();
    skipResultCacheInLoads();
  }
  isPatched = true;
  apps.add(app);
  return () => void apps.delete(app);
}

function guardQueryRunners(): void {
  const create = Reflect.get(DataSource.prototype, 'createQueryRunner');
  DataSource.prototype.createQueryRunner = function (mode?: ReplicationMode) {
    const runner = create.call(this, isLoad() ? 'master' : mode);
    // SQLite's driver returns the same runner every time, which must be wrapped only once.
    if (!Object.hasOwn(runner, 'query')) guardStatements(runner);
    return runner;
  };
}

function guardStatements(runner: QueryRunner): void {
  const query = Reflect.get(runner, 'query') as Method;
  runner.query = ((sql: string, ...rest: unknown[]) => {
    if (isOutsideTransaction(runner) && mayWrite(sql)) return Promise.reject(escapingWrite());
    const result = query.call(runner, sql, ...rest);
    for (const app of apps) app.onStatement(runner, sql, result);
    return result;
  }) as QueryRunner['query'];
}

function skipResultCacheInLoads(): void {
  const { prototype } = SelectQueryBuilder;
  const load = Reflect.get(prototype, 'loadRawResults') as Method;
  Reflect.set(prototype, 'loadRawResults', function (this: typeof prototype, ...args: unknown[]) {
    if (isLoad()) this.cache(false);
    return load.apply(this, args);
  });
}

function isOutsideTransaction(runner: QueryRunner): boolean {
  for (const app of apps) if ((app.runner() ?? runner) !== runner) return true;
  return false;
}

function isLoad(): boolean {
  for (const app of apps) if (app.isLoad()) return true;
  return false;
}

function escapingWrite(): Error {
  return new Error(
    'A @Transactional, @DelayedEvict or @Drains method wrote through another query runner or data ' +
      'source, which its transaction could not undo. Write through a repository or the data source, ' +
      'or wrap the write in Database.outside() if it is to commit by itself.',
  );
}
