import type { PoolConnection } from 'mysql2';
import type { Metrics, Tally } from '../../observability/index.js';
import { Bulkhead, type Caller } from '../../resilience/index.js';
import { ConnectionPool, type ConnectionPoolOptions } from './connection-pool.js';
import { mysqlUnavailable } from '../../database/index.js';
import type { MysqlBreaker } from './mysql-breaker.js';

export interface GuardedPoolOptions extends ConnectionPoolOptions {
  readonly name: string;
  readonly maxWaitMs: number;
}

const MAX_WAITING = 1_000;

/** Connections for one kind of work, behind a bounded queue and their server's breaker. */
export class GuardedPool {
  readonly statements: Tally;
  /** A little past the server's own limit, which gives the better error when it is alive. */
  readonly queryTimeoutMs: number;
  private readonly connections: ConnectionPool;
  private readonly bulkhead: Bulkhead;

  constructor(
    options: GuardedPoolOptions,
    private readonly breaker: MysqlBreaker,
    metrics: Metrics,
  ) {
    const { name, size, maxWaitMs } = options;
    this.queryTimeoutMs = options.statementLimitSeconds * 1000 + 500;
    this.connections = new ConnectionPool(options);
    this.bulkhead = new Bulkhead(
      { name, maxRunning: size, maxWaiting: MAX_WAITING, maxWaitMs },
      metrics,
    );
    this.statements = metrics.counter({
      name: 'mysql_statements_total',
      help: 'Statements sent to MySQL.',
      labels: { pool: name },
    });
    breaker.on('open', () => this.connections.severAll());
    breaker.on('switchover', () => this.connections.severAll());
  }

  async acquire(caller: Caller | undefined): Promise<PoolConnection> {
    if (this.breaker.isOpen()) throw mysqlUnavailable();
    await this.bulkhead.enter(caller);
    try {
      if (this.breaker.isOpen()) throw mysqlUnavailable();
      return await this.connections.acquire();
    } catch (error) {
      this.bulkhead.leave();
      throw error;
    }
  }

  release(connection: PoolConnection): void {
    connection.release();
    this.bulkhead.leave();
  }

  close(): Promise<void> {
    return this.connections.close();
  }
}
