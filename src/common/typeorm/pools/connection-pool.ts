import { promisify } from 'node:util';
import { type ConnectionOptions, createPool, type Pool, type PoolConnection } from 'mysql2';
import { mysqlUnavailable } from '../../database/index.js';
import { inEmptyContext, withTimeout } from '../../lifecycle/index.js';
import { socketOf } from '../socket.js';

const CONNECT_TIMEOUT_MS = 2_000;
/** MySQL ends a session that is idle for longer, so a frozen instance loses its locks. */
const IDLE_SESSION_LIMIT_S = 15;
const IDLE_TIMEOUT_MS = 10_000;
/** Twice this must be under the idle timeout. */
const KEEP_ALIVE_MS = 4_000;

export interface ConnectionPoolOptions {
  readonly connection: ConnectionOptions;
  readonly size: number;
  /** Enforced by the server, on a statement and on a wait for a lock. */
  readonly statementLimitSeconds: number;
  /** Whether sessions run in UTC, and not in the server's time zone. */
  readonly utc?: boolean;
}

/** A mysql2 pool whose sessions have time limits, and whose connections can be cut. */
export class ConnectionPool {
  private readonly pool: Pool;
  private readonly connections = new Set<PoolConnection>();
  private readonly keepAlive: NodeJS.Timeout;
  private acquiring = 0;
  private isUsed = false;

  constructor(options: ConnectionPoolOptions) {
    this.pool = createPool({
      ...options.connection,
      connectTimeout: CONNECT_TIMEOUT_MS * 2,
      // One more than is ever used: mysql2 closes idle connections only if maxIdle is below this.
      connectionLimit: options.size + 1,
      maxIdle: options.size,
      idleTimeout: IDLE_TIMEOUT_MS,
      gracefulEnd: true,
    });
    this.pool.on('connection', (connection) => {
      this.connections.add(connection);
      socketOf(connection).once('close', () => this.connections.delete(connection));
      // Without a listener the error would crash the process. mysql2 itself fails the running query
      // and removes the connection from the pool.
      connection.on('error', () => {});
      reusePromiseWrapper(connection);
      connection.query(sessionSetup(options), (error) => error && sever(connection, error));
    });
    this.keepAlive = inEmptyContext(() => setInterval(() => this.keepOne(), KEEP_ALIVE_MS)).unref();
  }

  get openConnections(): number {
    return this.connections.size;
  }

  /** Calls of `acquire` that have not ended, each of which may be opening a connection. */
  get pendingConnections(): number {
    return this.acquiring;
  }

  async acquire(): Promise<PoolConnection> {
    this.isUsed = true;
    this.acquiring++;
    const connecting = new Promise<PoolConnection>((resolve, reject) => {
      this.pool.getConnection((error, connection) => (error ? reject(error) : resolve(connection)));
    });
    try {
      return await withTimeout(
        connecting,
        CONNECT_TIMEOUT_MS,
        () => new Error('connect timed out'),
      );
    } catch (error) {
      connecting.then(
        (late) => late.release(),
        () => {},
      );
      throw mysqlUnavailable(error);
    } finally {
      this.acquiring--;
    }
  }

  severAll(): void {
    for (const connection of this.connections) sever(connection, new Error('connection cut'));
  }

  async close(): Promise<void> {
    clearInterval(this.keepAlive);
    const ended = promisify(this.pool.end.bind(this.pool))();
    // A frozen server never acknowledges the close, so cut the connections after a short wait.
    await withTimeout(ended, 500, () => new Error('close timed out')).catch(() => this.severAll());
  }

  /** Keeps an idle pool's last connection open, since a full server would not give it back. */
  private keepOne(): void {
    const wasUsed = this.isUsed;
    this.isUsed = false;
    if (wasUsed || this.connections.size === 0) return;
    // mysql2 hands out the connection that was used last, so the others still time out.
    this.pool.getConnection((error, connection) => {
      if (!error) connection.ping(() => connection.release());
    });
  }
}

/** Closes the connection and fails its running query, which `destroy()` alone leaves hanging. */
export function sever(connection: PoolConnection, reason: Error): void {
  socketOf(connection).destroy(reason);
  connection.destroy();
}

/** TypeORM asks for the wrapper at each statement, and each time mysql2 would resolve a module. */
function reusePromiseWrapper(connection: PoolConnection): void {
  const wrapper = connection.promise();
  connection.promise = () => wrapper;
}

function sessionSetup({ utc, statementLimitSeconds: limit }: ConnectionPoolOptions): string {
  // MariaDB skips comments versioned 50700 and up, and only MariaDB reads /*M! … */.
  return `SET SESSION
    autocommit = 1,
    sql_safe_updates = 0,
    sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES'),
    ${utc ? `time_zone = '+00:00',` : ''}
    /*!50720 transaction_isolation = 'READ-COMMITTED', max_execution_time = ${limit * 1000}, */
    /*M! tx_isolation = 'READ-COMMITTED', max_statement_time = ${limit}, idle_transaction_timeout = 5, */
    innodb_lock_wait_timeout = ${limit},
    lock_wait_timeout = ${limit},
    wait_timeout = ${IDLE_SESSION_LIMIT_S}`;
}
