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

/**
 * A connection pool for one kind of work. Callers wait in a bounded queue, and fail at once while
 * the server's circuit breaker is open.
 */
export class GuardedPool {
  readonly statements: Tally;
  /**
   * Slightly above the server's own time limit, so that a live server reports its clearer error
   * first.
   */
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
