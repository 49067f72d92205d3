import type { PoolConnection } from 'mysql2';
import type { MysqlDriver } from 'typeorm/driver/mysql/MysqlDriver.js';
import { MysqlQueryRunner } from 'typeorm/driver/mysql/MysqlQueryRunner.js';
import type { IsolationLevel } from 'typeorm/driver/types/IsolationLevel.js';
import { withTimeout } from '../../lifecycle/index.js';
import type { Caller } from '../../resilience/index.js';
import { defaultIsolationOf } from '../versions.js';
import { sever } from './connection-pool.js';
import { isOutage, isReadOnlySession, mysqlUnavailable } from '../../database/index.js';
import type { GuardedPool } from './guarded-pool.js';

/** A TypeORM query runner that uses a guarded pool, so that repositories get that pool's limits. */
export class GuardedQueryRunner extends MysqlQueryRunner {
  private connecting: Promise<PoolConnection> | undefined;
  private held: PoolConnection | undefined;

  constructor(
    driver: MysqlDriver,
    private readonly pool: GuardedPool,
    private readonly caller: Caller | undefined,
  ) {
    super(driver, 'master');
  }

  override connect(): Promise<PoolConnection> {
    return (this.connecting ??= this.pool.acquire(this.caller).then((connection) => {
      if (this.isReleased) this.pool.release(connection);
      else this.held = connection;
      return connection;
    }));
  }

  override release(): Promise<void> {
    this.isReleased = true;
    if (this.held) {
      // Otherwise the connection's next user would inherit the open transaction, and commit it.
      if (this.isTransactionActive) sever(this.held, new Error('transaction left open'));
      this.pool.release(this.held);
      this.held = undefined;
    }
    return Promise.resolve();
  }

  override startTransaction(isolation?: IsolationLevel): Promise<void> {
    // A guarded pool's sessions are READ COMMITTED already, so passing no level saves a round trip.
    // But if the data source has an `isolationLevel`, TypeORM would use that one instead.
    const isSet = isolation === 'READ COMMITTED' && !defaultIsolationOf(this);
    return super.startTransaction(isSet ? undefined : isolation);
  }

  override async query(
    sql: string,
    parameters?: unknown[],
    structured?: boolean,
  ): Promise<unknown> {
    const connection = await this.connect();
    this.pool.statements.add();
    try {
      return await withTimeout<unknown>(
        super.query(sql, parameters, structured),
        this.pool.queryTimeoutMs,
        () => {
          const reason = new Error('query timed out');
          sever(connection, reason);
          return mysqlUnavailable(reason);
        },
      );
    } catch (error) {
      if (isReadOnlySession(error)) sever(connection, error as Error);
      throw isOutage(error) ? mysqlUnavailable(error) : error;
    }
  }
}
