// The differences between the versions of TypeORM that Breakwater supports: 0.3.20 and later, and 1.x.
import type { DataSource, EntityManager, QueryRunner } from 'typeorm';
import type { Isolation } from '../database/index.js';

/** TypeORM 1 calls the data source of a manager or a query runner `dataSource`, and 0.3 `connection`. */
export function dataSourceOf(owner: EntityManager | QueryRunner): DataSource {
  const named = owner as { dataSource?: DataSource; connection: DataSource };
  return named.dataSource ?? named.connection;
}

/** The data source's `isolationLevel` option. TypeORM 0.3 has no such option, and ignores it. */
export function defaultIsolationOf(runner: { dataSource?: DataSource }): Isolation | undefined {
  return runner.dataSource?.options.isolationLevel as Isolation | undefined;
}

interface DepthCounter {
  transactionDepth: number;
}

/** TypeORM's count of what is open on a query runner: 1 for the transaction, and 1 for each savepoint. */
export function transactionDepthOf(runner: QueryRunner): number {
  return (runner as unknown as DepthCounter).transactionDepth;
}

/**
 * Call this when a COMMIT or a RELEASE SAVEPOINT has failed. TypeORM 0.3.20 lowers its count before
 * it sends the statement, and later versions only after a success. With the count too low, the
 * rollback that follows would end the whole transaction instead of the savepoint, or would leave the
 * count below zero, so that the runner's next transaction never starts.
 */
export function restoreTransactionDepth(runner: QueryRunner, depth: number): void {
  (runner as unknown as DepthCounter).transactionDepth = Math.max(
    depth,
    transactionDepthOf(runner),
  );
}

/** TypeORM 0.3 prefers the old `mysql` package to mysql2 if both are installed. TypeORM 1 has dropped it. */
export function usesOldMysqlPackage({ driver }: DataSource): boolean {
  const { mysql } = driver as unknown as { mysql: object };
  return 'createQuery' in mysql && !('createPoolPromise' in mysql);
}
